#include "rdf/dictionary.h"

#include <assert.h>

weir_term weir_dictionary_hold_loose(weir_dictionary *dictionary, weir_term term)
{
    const weir_node *wanted = weir_term_node(term);
    weir_probe probe = weir_table_probe(&dictionary->nodes, wanted->hash);
    weir_node *node = weir_probe_next(&probe);
    while (node && !weir_node_equal(node, wanted)) node = weir_probe_next(&probe);
    if (!node) {
        node = memcpy(weir_allocate(weir_node_size(wanted)), wanted, weir_node_size(wanted));
        node->references = 0;
        node->roles = 0;
        weir_table_add(&dictionary->nodes, node->hash, node);
    }
    node->references++;
    return (weir_term)(uintptr_t)node;
}

void weir_dictionary_forget(weir_dictionary *dictionary, weir_node *node)
{
    weir_table_remove(&dictionary->nodes, node->hash, node);
    free(node);
}

void weir_dictionary_free(weir_dictionary *dictionary)
{
    assert(dictionary->nodes.count == 0);
    weir_table_free(&dictionary->nodes);
}
