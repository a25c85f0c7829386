/* One link's frames, both ways. */
#include "network/node.h"

enum { QUEUE_MAX = 64 << 20, TAKEN_AT_ONCE = 4 << 20 };

void weir_link_send(weir_link *link, weir_frame_kind kind, weir_slice content, bool may_drop)
{
    if (may_drop && link->queue.length > QUEUE_MAX) {
        link->network->frames_dropped++;
        return;
    }
    link->network->frames_sent++;
    weir_encode_frame(&link->queue, kind, content);
    link->wake(link->context);
}

bool weir_link_has_frames(const weir_link *link)
{
    return link->queue.length > 0;
}

void weir_link_take(weir_link *link, weir_buffer *out)
{
    weir_decoder in = {.rest = weir_buffer_slice(&link->queue)};
    while (in.rest.length && link->queue.length - in.rest.length < TAKEN_AT_ONCE) {
        weir_decode_count(&in);
        weir_decode_bytes(&in);
    }
    const size_t length = link->queue.length - in.rest.length;
    weir_put(out, (weir_slice){link->queue.data, length});
    weir_buffer_consume(&link->queue, length);
    if (link->queue.length == 0) weir_buffer_free(&link->queue);
}

weir_link *weir_link_open(weir_network *network, const weir_slices *reflected,
                          void (*wake)(void *context), void *context)
{
    weir_link *link = WEIR_NEW(weir_link);
    *link =
        (weir_link){.network = network, .wake = wake, .context = context, .reflected = reflected};
    WEIR_PUSH(&network->links, link);
    network->engine->is_linked = true;
    weir_buffer hello = {0};
    weir_encode_count(&hello, WEIR_PROTOCOL_VERSION);
    weir_encode_word(&hello, network->engine->broker);
    weir_encode_frame(&link->queue, WEIR_FRAME_HELLO, weir_buffer_slice(&hello));
    weir_buffer_free(&hello);
    return link;
}

void weir_link_close(weir_link *link)
{
    if (!link) return;
    weir_network *network = link->network;
    size_t kept = 0;
    WEIR_EACH (each, &network->links) {
        if (*each != link) network->links.items[kept++] = *each;
    }
    network->links.count = kept;
    if (link->broker) {
        WEIR_EACH (remote, &network->remotes) (*remote)->way = NULL;
        network->must_advertise = network->must_route = network->must_list_feeds = true;
    }
    weir_buffer_free(&link->queue);
    weir_buffer_free(&link->offered);
    weir_buffer_free(&link->wanted);
    free(link);
}

bool weir_link_is_up(const weir_link *link)
{
    return link->broker != 0;
}

/* ---- Reflection */

/* A subscription that only filters one stream narrows that, both ways. What any other definition
 * makes goes one way, into the other's stream of its name. */
static const weir_stream *stream_reflected_by(const weir_catalog *catalog, const weir_stream *named)
{
    const weir_definition *definition = named->definition;
    const weir_stream *source =
        weir_definition_only_filters(definition) && definition->from.count == 1
            ? weir_catalog_find(catalog, definition->from.items[0].name)
            : NULL;
    return weir_stream_spec_of(source) ? source : named;
}

/* All that narrow one stream make one feed, which keeps its order. */
static void add_reflection(const weir_catalog *catalog, const weir_streams *all, size_t index,
                           weir_buffer *offered, weir_buffer *wanted)
{
    const weir_stream *stream = stream_reflected_by(catalog, all->items[index]);
    for (size_t i = 0; i < index; i++) {
        if (stream_reflected_by(catalog, all->items[i]) == stream) return;
    }
    weir_buffer narrowing = {0};
    bool is_whole = false;
    WEIR_EACH (named, all) {
        is_whole |= *named == stream;
        if (*named != stream && stream_reflected_by(catalog, *named) == stream) {
            weir_encode_definition(&narrowing, (*named)->definition);
        }
    }
    const size_t start = offered->length;
    weir_encode_bytes(offered, stream->name);
    weir_encode_bytes(offered, is_whole ? (weir_slice){0} : weir_buffer_slice(&narrowing));
    if (weir_stream_spec_of(stream)) {
        weir_put(wanted, weir_slice_after(weir_buffer_slice(offered), start));
    }
    weir_buffer_free(&narrowing);
}

void weir_link_reflect(weir_link *link)
{
    if (!link->reflected || !link->broker) return;
    const weir_catalog *catalog = &link->network->engine->catalog;
    weir_buffer offered = {0};
    weir_streams all = {0};
    link->wanted.length = 0;
    link->problem.status = WEIR_OK;
    WEIR_EACH (name, link->reflected) {
        weir_stream *stream;
        if (weir_catalog_get(catalog, *name, &stream, &link->problem) == WEIR_OK) {
            WEIR_PUSH(&all, stream);
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        add_reflection(catalog, &all, i, &offered, &link->wanted);
    }
    free(all.items);
    if (!weir_slice_equal(weir_buffer_slice(&offered), weir_buffer_slice(&link->offered))) {
        weir_link_send(link, WEIR_FRAME_REFLECT, weir_buffer_slice(&offered), false);
    }
    weir_buffer_free(&link->offered);
    link->offered = offered;
    link->network->may_advertise = true;
    link->network->must_list_feeds = true;
}

const char *weir_link_problem(const weir_link *link)
{
    const weir_remote *remote = weir_remote_find(link->network, link->broker);
    if (link->problem.status != WEIR_OK) return link->problem.message;
    for (size_t i = 0; remote && i < remote->feeds.count; i++) {
        const weir_feed *feed = &remote->feeds.items[i];
        if (feed->key && feed->problem.status != WEIR_OK) return feed->problem.message;
    }
    return NULL;
}

/* ---- Receiving */

static weir_status take_hello(weir_link *link, uint64_t kind, weir_slice content, weir_error *error)
{
    weir_decoder in = {.rest = content};
    const uint64_t version = weir_decode_count(&in);
    const uint64_t broker = weir_decode_word(&in);
    if (kind != WEIR_FRAME_HELLO || in.failed || broker == 0 || version == 0) {
        return weir_fail(error, WEIR_NOT_FOUND, "there is no such link, or no longer");
    }
    if (broker == link->network->engine->broker) {
        return weir_fail(error, WEIR_CONFLICT,
                         "the peer is this broker itself, or runs on a copy of its data folder");
    }
    link->broker = broker;
    weir_topology_greet(link);
    weir_link_reflect(link);
    return WEIR_OK;
}

static void pass_on(weir_network *network, uint64_t to, uint64_t from, uint64_t hops_left,
                    weir_slice frame)
{
    const weir_remote *remote = weir_remote_find(network, to);
    if (!remote || !remote->way || hops_left == 0) {
        network->frames_dropped++;
        return;
    }
    weir_buffer letter = {0};
    weir_encode_word(&letter, to);
    weir_encode_word(&letter, from);
    weir_encode_count(&letter, hops_left - 1);
    weir_put(&letter, frame);
    weir_link_send(remote->way, WEIR_FRAME_LETTER, weir_buffer_slice(&letter), true);
    weir_buffer_free(&letter);
    network->frames_relayed++;
}

/* What is malformed within a letter is its sender's fault, and no reason to break a link on its
 * way.
 */
static bool take_letter(weir_network *network, weir_slice content)
{
    static bool (*const takers[])(weir_network *, weir_remote *, weir_decoder *) = {
        weir_take_pull, weir_take_events, weir_take_held, weir_take_interests, weir_take_problem};
    weir_decoder in = {.rest = content};
    const uint64_t to = weir_decode_word(&in);
    const uint64_t from = weir_decode_word(&in);
    const uint64_t hops_left = weir_decode_count(&in);
    if (in.failed) return false;
    if (network->must_advertise) weir_topology_advertise(network);
    weir_topology_route(network);
    if (to != network->engine->broker) {
        pass_on(network, to, from, hops_left, in.rest);
        return true;
    }
    const uint64_t index = weir_decode_count(&in) - WEIR_FRAME_PULL;
    weir_decoder inner = {.rest = weir_decode_bytes(&in)};
    weir_remote *remote = weir_remote_find(network, from);
    network->frames_dropped += in.failed || !remote || index >= WEIR_COUNT(takers) ||
                               !takers[index](network, remote, &inner);
    return true;
}

weir_status weir_link_receive(weir_link *link, weir_slice frames, weir_error *error)
{
    for (weir_decoder in = {.rest = frames}; in.rest.length;) {
        const uint64_t kind = weir_decode_count(&in);
        const weir_slice content = weir_decode_bytes(&in);
        bool is_sound = !in.failed;
        if (is_sound && !link->broker) {
            WEIR_TRY(take_hello(link, kind, content, error));
        } else if (is_sound && kind == WEIR_FRAME_ADVERT) {
            is_sound = weir_topology_take_advert(link, content);
        } else if (is_sound && kind == WEIR_FRAME_LETTER) {
            is_sound = take_letter(link->network, content);
        } else if (is_sound && kind == WEIR_FRAME_REFLECT && !link->reflected) {
            link->wanted.length = 0;
            weir_put(&link->wanted, content);
            link->network->must_list_feeds = true;
        }
        if (!is_sound) {
            return weir_fail(error, WEIR_BAD_INPUT, "this is not what a weir sends its peers");
        }
    }
    return WEIR_OK;
}
