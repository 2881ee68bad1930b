<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="rock" tilewidth="16" tileheight="16" tilecount="4" columns="4">
 <image source="rock.png" width="64" height="16"/>
 <tile id="1" type="step">
  <objectgroup>
   <object id="1" x="0" y="12" width="8" height="4"/>
  </objectgroup>
 </tile>
 <tile id="2" type="ladder"/>
 <tile id="3" type="ledge"/>
</tileset>
