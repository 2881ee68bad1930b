// Opens the list of matches or one match, as the address asks.

import { linkedMatch, readAddress } from "viewer/address.js";
import { Daemon } from "viewer/daemon.js";
import { find } from "viewer/dom.js";
import { showMatch } from "viewer/match.js";
import { MatchList } from "viewer/matches.js";
import { openRecording } from "viewer/recording.js";

const { dataset, text: recording } = find("data", HTMLScriptElement);
const { key = "", world = "", source = "", place = "" } = dataset;
const page = { key, world, source, place, hasList: "list" in dataset };

function wantsList() {
  const { name, uid } = linkedMatch();
  return page.hasList && (readAddress().has("matches") || !(name || uid || world));
}

// Another match gets a fresh page, so nothing of this one can show under its name.
if (wantsList()) {
  document.body.dataset.view = "list";
  onhashchange = () => location.reload();
  void new MatchList(page).watch();
} else {
  const match = recording ? await openRecording(recording) : new Daemon(page, linkedMatch());
  const address = showMatch(match);
  const back = find("all-matches", HTMLAnchorElement);
  back.hidden = !page.hasList;
  if (page.hasList) back.hash = sessionStorage.getItem("matches") ?? back.hash;
  onhashchange = () => {
    const { name, uid } = linkedMatch();
    const isAnother = uid ? uid !== match.uid : name && (name !== match.name || match.hasSuccessor);
    if (wantsList() || (isAnother && !recording)) location.reload();
    else address.read();
  };
}
