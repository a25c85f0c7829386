#include "engine/inlet.h"

enum { CHANNEL_WEIGHT = 1024 };

void weir_inlet_free(weir_inlet *inlet)
{
    size_t cursor = 0;
    for (weir_channel *each; (each = weir_table_next(&inlet->channels, &cursor));) {
        weir_assembly_destroy(each->assembly);
        weir_table_free_all(&each->firings);
    }
    weir_table_free_all(&inlet->channels);
    weir_templates_free(&inlet->templates);
}

void weir_encode_channel_name(weir_buffer *out, weir_channel_name name)
{
    weir_encode_count(out, name.boundary.kind);
    weir_encode_count(out, name.boundary.count);
    weir_encode_bytes(out, name.source);
    weir_encode_bytes(out, name.topic);
    weir_encode_count(out, name.dates);
}

weir_channel_name weir_decode_channel_name(weir_decoder *in)
{
    weir_channel_name name;
    const uint64_t kind = weir_decode_count(in);
    if (kind < WEIR_BOUNDARY_SUBJECT || kind > WEIR_BOUNDARY_TRAILER) weir_decoder_fail(in);
    name.boundary = (weir_boundary){in->failed ? WEIR_BOUNDARY_SUBJECT : (weir_boundary_kind)kind,
                                    (uint32_t)weir_decode_count(in)};
    name.source = weir_decode_bytes(in);
    name.topic = weir_decode_bytes(in);
    name.dates = (weir_date_order)weir_decode_count(in);
    return name;
}

weir_channel *weir_inlet_channel(weir_inlet *inlet, weir_channel_name name)
{
    weir_buffer key = {0};
    weir_encode_channel_name(&key, name);
    weir_channel *channel = weir_table_find_named(&inlet->channels, weir_buffer_slice(&key));
    if (!channel) {
        channel =
            weir_table_create_named(&inlet->channels, weir_buffer_slice(&key), sizeof *channel);
        channel->name = weir_decode_channel_name(&(weir_decoder){.rest = channel->key});
        channel->assembly = weir_assembly_create(name.boundary);
    }
    weir_buffer_free(&key);
    return channel;
}

void weir_inlet_recount(weir_inlet *inlet, weir_channel *channel)
{
    weir_assembly_load load = weir_assembly_measure(channel->assembly);
    if (load.weight || load.expired_weight) {
        *(load.weight ? &load.weight : &load.expired_weight) +=
            CHANNEL_WEIGHT + channel->key.length;
    }
    inlet->load.count += load.count - channel->load.count;
    inlet->load.weight += load.weight - channel->load.weight;
    inlet->load.expired_weight += load.expired_weight - channel->load.expired_weight;
    channel->load = load;
}

void weir_inlet_settle(weir_inlet *inlet, weir_channel *channel, bool commits)
{
    (commits ? weir_assembly_commit : weir_assembly_roll_back)(channel->assembly);
    weir_inlet_recount(inlet, channel);
    if (channel->load.weight || channel->load.expired_weight) return;
    weir_table_remove_named(&inlet->channels, channel);
    weir_assembly_destroy(channel->assembly);
    weir_table_free_all(&channel->firings);
    free(channel);
}

static int compare_keys(const void *a, const void *b)
{
    return weir_slice_compare((*(weir_channel *const *)a)->key, (*(weir_channel *const *)b)->key);
}

weir_channels weir_inlet_list(const weir_inlet *inlet)
{
    weir_channels all = {0};
    size_t cursor = 0;
    for (weir_channel *each; (each = weir_table_next(&inlet->channels, &cursor));) {
        WEIR_PUSH(&all, each);
    }
    WEIR_SORT(&all, compare_keys);
    return all;
}

void weir_encode_templates(weir_buffer *out, const weir_templates *templates)
{
    weir_encode_count(out, templates->all.count);
    WEIR_EACH (each, &templates->all) {
        weir_encode_bytes(out, (*each)->id);
        weir_encode_bytes(out, (*each)->text);
    }
}

void weir_inlet_learn(weir_inlet *inlet, weir_decoder *in)
{
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        const weir_slice id = weir_decode_bytes(in);
        weir_error ignored;
        if (weir_templates_keep(&inlet->templates, id, weir_decode_bytes(in), &ignored) !=
            WEIR_OK) {
            weir_decoder_fail(in);
        }
    }
}

void weir_inlet_save(const weir_inlet *inlet, weir_buffer *out)
{
    const weir_channels all = weir_inlet_list(inlet);
    weir_encode_templates(out, &inlet->templates);
    weir_encode_count(out, all.count);
    WEIR_EACH (channel, &all) {
        weir_put(out, (*channel)->key);
        weir_assembly_save((*channel)->assembly, out);
    }
    free(all.items);
}

void weir_inlet_load(weir_inlet *inlet, weir_decoder *in)
{
    weir_inlet_learn(inlet, in);
    for (size_t count = weir_decode_length(in); count > 0 && !in->failed; count--) {
        weir_channel *channel = weir_inlet_channel(inlet, weir_decode_channel_name(in));
        weir_assembly_restore(channel->assembly, in);
        weir_inlet_settle(inlet, channel, true);
    }
}
