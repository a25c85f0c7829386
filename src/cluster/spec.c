#include "cluster/spec.h"

#include "base/text.h"

enum { DEFAULT_PARTITIONS = 12, NAME_LENGTH_MAX = 64 };

/* A dot would let one cluster's topics pass for another's. */
static weir_status read_name(const weir_provenance *from, const weir_tree *field, weir_slice *name)
{
    *name = WEIR_SLICE("weir");
    WEIR_TRY(weir_tree_text(field, name, from->error));
    *name = weir_arena_copy(from->arena, *name);
    bool is_valid = name->length && name->length <= NAME_LENGTH_MAX;
    for (size_t i = 0; i < name->length; i++) {
        is_valid &= weir_is_alphanumeric(name->data[i]) || weir_is_one_of(name->data[i], "-_");
    }
    if (is_valid || !field) return WEIR_OK;
    return weir_tree_fail(field, from->error,
                          "a cluster's name has up to %d letters, digits, `_` and `-`",
                          NAME_LENGTH_MAX);
}

static void add_default(weir_arena *arena, weir_tree *tree, const char *name, const char *text)
{
    if (weir_tree_get(tree, name)) return;
    weir_tree *field = WEIR_ARENA_NEW(arena, weir_tree);
    *field = (weir_tree){.name = weir_slice_of(name),
                         .text = weir_slice_of(text),
                         .next = tree->first,
                         .kind = WEIR_TREE_STRING};
    tree->first = field;
}

weir_status weir_cluster_spec_read(const weir_provenance *from, weir_tree *tree,
                                   weir_cluster_spec *spec)
{
    weir_error *error = from->error;
    if (!tree) return WEIR_OK;
    WEIR_TRY(weir_tree_check_fields(
        tree, "kafka name partitions timeout username password sasl tls", error));
    weir_tree *kafka = weir_tree_get(tree, "kafka");
    if (!kafka) return weir_tree_fail(tree, error, "a cluster needs `kafka`: a broker's HOST:PORT");
    uint64_t count = DEFAULT_PARTITIONS;
    WEIR_TRY(
        weir_tree_count(weir_tree_detach(tree, "partitions"), WEIR_PARTITIONS_MAX, &count, error));
    spec->partition_count = (uint32_t)count;
    WEIR_TRY(read_name(from, weir_tree_detach(tree, "name"), &spec->name));

    /* The rest is read as a source's fields are. */
    WEIR_EACH_ITEM (item, kafka) {
        WEIR_TRY(weir_tree_text(item, &(weir_slice){0}, error));
        if (weir_slice_find(item->text, WEIR_SLICE("://")) != SIZE_MAX) continue;
        item->text =
            weir_arena_format(from->arena, "kafka%s://%.*s", weir_tree_get(tree, "tls") ? "s" : "",
                              (int)item->text.length, item->text.data);
    }
    kafka->name = WEIR_SLICE("url");
    add_default(from->arena, tree, "type", "kafka");
    add_default(from->arena, tree, "topic", "any");
    add_default(from->arena, tree, "into", "any");
    add_default(from->arena, tree, "timeout", "10s");
    return weir_connector_compile(WEIR_SOURCE_ROLE, tree, from->folder, NULL, &spec->kafka, error);
}

void weir_cluster_spec_free(weir_cluster_spec *spec)
{
    weir_connector_spec_free(spec->kafka);
}
