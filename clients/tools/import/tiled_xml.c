/* Rewrites Tiled's XML (maps, tilesets and templates) as its JSON, so that one reader serves both.
 * Attributes stay text. Elements that have no bearing on collision are dropped. */
#include "clients/tools/import/tiled.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>

typedef enum placing {
    APPEND,  /* to the parent's list `key` */
    MEMBER,  /* as the parent's `key` */
    CORNERS, /* its `points`, as the parent's list `key` */
    DATA,    /* its attributes and content belong to the parent */
    GID,     /* one cell of the parent's `data` */
    IMAGE,   /* its size is the parent's imagewidth and imageheight */
    WRAPPER, /* its children belong to the parent */
} placing;

typedef struct element {
    const char *parents; /* each between spaces */
    const char *name;
    placing placing;
    const char *key, *type;
} element;

static const element elements[] = {
    {" data chunk ", "tile", GID, "data", NULL},
    {" map ", "tileset", APPEND, "tilesets", NULL},
    {" map group ", "layer", APPEND, "layers", "tilelayer"},
    {" map group ", "objectgroup", APPEND, "layers", "objectgroup"},
    {" map group ", "group", APPEND, "layers", "group"},
    {" layer ", "data", DATA, NULL, NULL},
    {" data ", "chunk", APPEND, "chunks", NULL},
    {" objectgroup ", "object", APPEND, "objects", NULL},
    {" object ", "ellipse", MEMBER, "ellipse", NULL},
    {" object ", "capsule", MEMBER, "capsule", NULL},
    {" object ", "point", MEMBER, "point", NULL},
    {" object ", "text", MEMBER, "text", NULL},
    {" object ", "polygon", CORNERS, "polygon", NULL},
    {" object ", "polyline", CORNERS, "polyline", NULL},
    {" tileset ", "tile", APPEND, "tiles", NULL},
    {" tileset ", "tileoffset", MEMBER, "tileoffset", NULL},
    {" tile ", "image", IMAGE, NULL, NULL},
    {" tile ", "objectgroup", MEMBER, "objectgroup", NULL},
    {" layer objectgroup group tileset tile object property ", "properties", WRAPPER, NULL, NULL},
    {" properties ", "property", APPEND, "properties", NULL},
    {" template ", "tileset", MEMBER, "tileset", NULL},
    {" template ", "object", MEMBER, "object", NULL},
};

typedef struct open_element {
    const char *name; /* NULL for one that is dropped */
    json_t *node;
} open_element;

typedef struct reader {
    importer *in;
    XML_Parser parser;
    json_t *root;
    open_element open[IMPORT_MAX_NESTING];
    size_t depth;
    ARRAY(char) text;
} reader;

static const element *find_element(const char *parent, const char *name)
{
    char word[32];
    snprintf(word, sizeof word, " %s ", parent ? parent : "");
    for (size_t i = 0; i < COUNT_OF(elements); i++)
        if (strcmp(elements[i].name, name) == 0 && strstr(elements[i].parents, word))
            return &elements[i];
    return NULL;
}

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return fallback;
}

/* `set` and `append` take their item, which may be NULL for want of memory. */
static bool set(reader *xml, json_t *node, const char *key, json_t *item)
{
    return json_object_set_new(node, key, item) == 0 || import_out_of_memory(xml->in);
}

static bool append(reader *xml, json_t *node, const char *key, json_t *item)
{
    if (!json_is_array(json_object_get(node, key)))
        set(xml, node, key, json_array());
    return json_array_append_new(json_object_get(node, key), item) == 0 ||
           import_out_of_memory(xml->in);
}

static void set_attributes(reader *xml, json_t *node, const char **attributes, const char *type)
{
    for (; *attributes; attributes += 2)
        set(xml, node, attributes[0], json_string(attributes[1]));
    if (type)
        set(xml, node, "type", json_string(type));
}

static bool fail_here(reader *xml, const char *cause)
{
    return import_fail(xml->in, "line %lu: %s", XML_GetCurrentLineNumber(xml->parser), cause);
}

static void add_corners(reader *xml, json_t *node, const char *key, const char *points)
{
    set(xml, node, key, json_array());
    while (*(points += strspn(points, " ")) && !xml->in->failed) {
        size_t length = strcspn(points, " "), comma = strcspn(points, ", ");
        if (comma == length)
            fail_here(xml, "points must be pairs such as 16,32");
        else
            append(xml, node, key,
                   json_pack("{ss%ss%}", "x", points, comma, "y", points + comma + 1,
                             length - comma - 1));
        points += length;
    }
}

static void add_gid(reader *xml, json_t *node, const char *text)
{
    char *end;
    long long gid = strtoll(text, &end, 10);
    if (end == text || *end != '\0')
        fail_here(xml, "a tile's gid must be a number");
    else
        append(xml, node, "data", json_integer(gid));
}

/* Returns the node that the element's children go into, if any. */
static json_t *place_element(reader *xml, const element *known, json_t *parent,
                             const char **attributes)
{
    if (known->placing == GID) {
        add_gid(xml, parent, attribute(attributes, "gid", "0"));
    } else if (known->placing == CORNERS) {
        add_corners(xml, parent, known->key, attribute(attributes, "points", ""));
    } else if (known->placing == IMAGE) {
        set(xml, parent, "imagewidth", json_string(attribute(attributes, "width", "0")));
        set(xml, parent, "imageheight", json_string(attribute(attributes, "height", "0")));
    } else if (known->placing == WRAPPER) {
        return parent;
    } else if (known->placing == DATA) {
        set(xml, parent, "encoding", json_string(attribute(attributes, "encoding", "")));
        set(xml, parent, "compression", json_string(attribute(attributes, "compression", "")));
        return parent;
    } else {
        json_t *node = json_object();
        set_attributes(xml, node, attributes, known->type);
        bool kept = known->placing == APPEND ? append(xml, parent, known->key, node)
                                             : set(xml, parent, known->key, node);
        return kept ? node : NULL;
    }
    return NULL;
}

static open_element open_root(reader *xml, const char *name, const char **attributes)
{
    static const char *const roots[] = {"map", "tileset", "template"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strcmp(name, roots[i]) == 0) {
            set_attributes(xml, xml->root, attributes, name);
            return (open_element){roots[i], xml->root};
        }
    import_fail(xml->in, "this XML is not Tiled's: it starts with <%.40s>", name);
    return (open_element){0};
}

static void on_start(void *data, const char *name, const char **attributes)
{
    reader *xml = data;
    open_element opened = {0};
    if (xml->depth == IMPORT_MAX_NESTING) {
        fail_here(xml, "its elements are nested too deeply");
    } else if (xml->depth == 0) {
        opened = open_root(xml, name, attributes);
    } else {
        open_element parent = xml->open[xml->depth - 1];
        const element *known = find_element(parent.name, name);
        opened.node = known ? place_element(xml, known, parent.node, attributes) : NULL;
        opened.name = opened.node ? known->name : NULL;
    }
    xml->text.count = 0;
    if (xml->in->failed)
        XML_StopParser(xml->parser, XML_FALSE);
    else
        xml->open[xml->depth++] = opened;
}

static bool holds_cells(const reader *xml)
{
    const char *name = xml->depth > 0 ? xml->open[xml->depth - 1].name : NULL;
    return name && (strcmp(name, "data") == 0 || strcmp(name, "chunk") == 0);
}

static void on_text(void *data, const char *text, int length)
{
    reader *xml = data;
    if (xml->in->failed || !holds_cells(xml))
        return;
    if (!array_reserve(&xml->text, xml->text.count + (size_t)length + 1)) {
        import_out_of_memory(xml->in);
        return;
    }
    memcpy(xml->text.items + xml->text.count, text, (size_t)length);
    xml->text.count += (size_t)length;
}

static void on_end(void *data, const char *name)
{
    (void)name;
    reader *xml = data;
    if (xml->in->failed)
        return;
    json_t *node = xml->open[xml->depth - 1].node;
    if (holds_cells(xml) && xml->text.count > 0 && !json_object_get(node, "data"))
        set(xml, node, "data", json_stringn(xml->text.items, xml->text.count));
    xml->depth--;
}

/* Tiled declares none, and they let a small file expand into a huge one. */
static void on_entity(void *data, const char *name, int is_parameter, const char *text, int length,
                      const char *base, const char *system, const char *public,
                      const char *notation)
{
    (void)name, (void)is_parameter, (void)text, (void)length;
    (void)base, (void)system, (void)public, (void)notation;
    reader *xml = data;
    fail_here(xml, "XML entity declarations are not allowed");
    XML_StopParser(xml->parser, XML_FALSE);
}

json_t *tiled_parse_xml(importer *in, const char *text, size_t size, const char *encoding)
{
    reader xml = {.in = in, .parser = XML_ParserCreate(encoding), .root = json_object()};
    if (!xml.parser || !xml.root) {
        import_out_of_memory(in);
    } else {
        XML_SetUserData(xml.parser, &xml);
        XML_SetElementHandler(xml.parser, on_start, on_end);
        XML_SetCharacterDataHandler(xml.parser, on_text);
        XML_SetEntityDeclHandler(xml.parser, on_entity);
        if (XML_Parse(xml.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK)
            import_fail(in, "line %lu: damaged XML: %s", XML_GetCurrentLineNumber(xml.parser),
                        XML_ErrorString(XML_GetErrorCode(xml.parser)));
    }
    XML_ParserFree(xml.parser);
    array_free(&xml.text);
    if (!in->failed)
        return xml.root;
    json_decref(xml.root);
    return NULL;
}
