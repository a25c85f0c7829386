#include "server/descriptions.h"

#include <assert.h>

#include "base/embedded.h"
#include "syntax/yaml.h"

#define CONFIG_SCHEMA "config.schema.yaml"

static weir_tree *parse(weir_arena *arena, const char *name)
{
    weir_tree *tree;
    const weir_slice text = weir_embedded_find("api", weir_slice_of(name))->text;
    const weir_status status = weir_yaml_parse(arena, text, &tree, &(weir_error){0});
    assert(status == WEIR_OK);
    return tree;
}

void weir_put_config_schema(weir_buffer *out)
{
    weir_arena arena = {0};
    weir_put_tree(out, parse(&arena, CONFIG_SCHEMA));
    weir_put_char(out, '\n');
    weir_arena_free(&arena);
}

/* Its depth is that of the file. */
static void repoint_references(weir_arena *arena, weir_tree *tree)
{
    const weir_slice start = WEIR_SLICE("#/$defs/");
    if (weir_slice_is(tree->name, "$ref")) {
        tree->text = weir_arena_format(arena, "#/components/schemas/%.*s",
                                       WEIR_SHOW(weir_slice_after(tree->text, start.length)));
    }
    WEIR_EACH_CHILD (child, tree) repoint_references(arena, child);
}

void weir_put_api_description(weir_buffer *out)
{
    weir_arena arena = {0};
    weir_tree *api = parse(&arena, "openapi.yaml");
    weir_tree *definitions = weir_tree_get(parse(&arena, CONFIG_SCHEMA), "$defs");
    repoint_references(&arena, definitions);
    weir_tree **end = &weir_tree_get(weir_tree_get(api, "components"), "schemas")->first;
    while (*end) end = &(*end)->next;
    *end = definitions->first;
    weir_tree_get(weir_tree_get(api, "info"), "version")->text = WEIR_SLICE(WEIR_VERSION);
    weir_put_tree(out, api);
    weir_put_char(out, '\n');
    weir_arena_free(&arena);
}
