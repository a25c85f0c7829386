/* Who is linked to whom, and the way to each. */
#include <inttypes.h>
#include <stdio.h>

#include "network/envelope.h"
#include "network/node.h"
#include "rdf/vocabulary.h"

enum { BROKERS_MAX = 4096, STREAMS_MAX = 1024, ADVERT_SIZE_MAX = 1 << 20, HOPS_MAX = 255 };

static size_t place_for(const weir_remotes *all, uint64_t id)
{
    WEIR_BISECT(place, all, all->items[place]->id < id);
    return place;
}

weir_remote *weir_remote_find(const weir_network *network, uint64_t id)
{
    const weir_remotes *all = &network->remotes;
    const size_t place = place_for(all, id);
    return place < all->count && all->items[place]->id == id ? all->items[place] : NULL;
}

static bool lists_name(const weir_remote *remote, weir_slice name)
{
    return remote->streams.count && bsearch(&name, remote->streams.items, remote->streams.count,
                                            sizeof name, weir_slice_order);
}

bool weir_remote_has_stream(const weir_remote *remote, weir_slice name)
{
    return remote->has_more_streams || lists_name(remote, name);
}

bool weir_remotes_have_trait(const weir_network *network, weir_slice stream, const char *trait)
{
    weir_buffer name = {0};
    weir_put(&name, stream);
    weir_put_text(&name, trait);
    bool has = false;
    WEIR_EACH (remote, &network->remotes) has |= lists_name(*remote, weir_buffer_slice(&name));
    weir_buffer_free(&name);
    return has;
}

void weir_remote_free(weir_remote *remote)
{
    WEIR_EACH (feed, &remote->feeds) weir_buffer_free(&feed->reflection);
    free(remote->feeds.items);
    weir_orders_drop(remote);
    free(remote->orders.items);
    weir_arena_free(&remote->arena);
    free(remote);
}

weir_slice weir_broker_name(weir_arena *arena, weir_slice name, uint64_t id)
{
    return name.length ? name : weir_arena_format(arena, WEIR_OWN "broker:%016" PRIx64, id);
}

/* ---- Adverts */

static void flood(weir_network *network, weir_slice advert, const weir_link *except)
{
    WEIR_EACH (link, &network->links) {
        if (*link != except && (*link)->broker) {
            weir_link_send(*link, WEIR_FRAME_ADVERT, advert, false);
        }
    }
}

static bool is_reflected(const weir_network *network, weir_slice name)
{
    WEIR_EACH (link, &network->links) {
        if ((*link)->reflected && weir_slices_have((*link)->reflected, name)) return true;
    }
    return false;
}

static void list_traits(weir_arena *arena, const weir_catalog *catalog, const weir_stream *stream,
                        weir_slices *names)
{
    const weir_streams upstream = weir_stream_ancestry(catalog, arena, stream);
    const char *traits[2] = {0};
    WEIR_EACH (each, &upstream) {
        const weir_stream_spec *spec = weir_stream_spec_of(*each);
        if (spec && spec->position) traits[0] = WEIR_HAS_POSITIONS;
        if (spec && spec->framing.is_epcis) traits[1] = WEIR_HAS_STEPS;
    }
    for (size_t i = 0; i < WEIR_COUNT(traits) && names->count < STREAMS_MAX; i++) {
        if (!traits[i]) continue;
        WEIR_ARENA_PUSH(arena, names,
                        weir_arena_format(arena, "%s%s", stream->name.data, traits[i]));
    }
}

/* Subscriptions that are made over HTTP come and go too fast to tell of. A broker that makes a
 * stream for whatever is published may have any. */
static void put_streams(weir_buffer *out, const weir_network *network)
{
    const weir_catalog *catalog = &network->engine->catalog;
    weir_arena arena = {0};
    weir_slices names = {0};
    weir_slices traits = {0};
    size_t cursor = 0;
    for (const weir_stream *each; (each = weir_table_next(&catalog->by_name, &cursor));) {
        if (each->definition && !weir_name_is_own(each->name) &&
            (each->is_from_config || each->definition->kind != WEIR_SUBSCRIPTION ||
             is_reflected(network, each->name))) {
            WEIR_ARENA_PUSH(&arena, &names, each->name);
            list_traits(&arena, catalog, each, &traits);
        }
    }
    const bool has_more = network->options.may_create || names.count > STREAMS_MAX;
    if (has_more) names.count = 0;
    WEIR_EACH (trait, &traits) WEIR_ARENA_PUSH(&arena, &names, *trait);
    WEIR_SORT(&names, weir_slice_order);
    weir_encode_count(out, has_more);
    WEIR_EACH (name, &names) weir_encode_bytes(out, *name);
    weir_arena_free(&arena);
}

/* A link that has broken and come back makes a new edition too, since frames may have been lost.
 * Editions follow the clock, so that those of a new process come after the last one's. */
void weir_topology_advertise(weir_network *network)
{
    const weir_engine *engine = network->engine;
    weir_buffer content = {0};
    size_t count = 0;
    weir_encode_bytes(&content, engine->name ? weir_node_text(engine->name) : (weir_slice){0});
    WEIR_EACH (link, &network->links) count += (*link)->broker != 0;
    weir_encode_count(&content, count);
    WEIR_EACH (link, &network->links) {
        if ((*link)->broker) weir_encode_word(&content, (*link)->broker);
    }
    put_streams(&content, network);
    if (network->must_advertise ||
        !weir_slice_ends_with(weir_buffer_slice(&network->advert), weir_buffer_slice(&content))) {
        const uint64_t now = (uint64_t)weir_network_now(network);
        network->edition = now > network->edition ? now : network->edition + 1;
        network->advert.length = 0;
        weir_encode_word(&network->advert, engine->broker);
        weir_encode_count(&network->advert, network->edition);
        weir_put(&network->advert, weir_buffer_slice(&content));
        flood(network, weir_buffer_slice(&network->advert), NULL);
    }
    network->must_advertise = network->may_advertise = false;
    weir_buffer_free(&content);
}

void weir_topology_greet(weir_link *link)
{
    weir_network *network = link->network;
    network->must_advertise = network->must_route = true;
    weir_topology_advertise(network);
    WEIR_EACH (remote, &network->remotes) {
        weir_link_send(link, WEIR_FRAME_ADVERT, (*remote)->advert, false);
    }
}

static bool read_advert(weir_remote *remote, weir_slice content)
{
    weir_arena *arena = &remote->arena;
    weir_decoder in = {.rest = remote->advert = weir_arena_copy(arena, content)};
    remote->id = weir_decode_word(&in);
    remote->edition = weir_decode_count(&in);
    const weir_slice name = weir_decode_bytes(&in);
    remote->name = weir_arena_copy(arena, weir_broker_name(arena, name, remote->id));
    for (size_t count = weir_decode_length(&in); count > 0; count--) {
        WEIR_ARENA_PUSH(arena, &remote->neighbours, weir_decode_word(&in));
    }
    remote->has_more_streams = weir_decode_count(&in);
    while (in.rest.length && !in.failed) {
        WEIR_ARENA_PUSH(arena, &remote->streams, weir_decode_bytes(&in));
    }
    WEIR_SORT(&remote->streams, weir_slice_order);
    return !in.failed && remote->id && remote->edition < INT64_MAX &&
           weir_iri_is_sound(remote->name);
}

static void adopt(weir_network *network, weir_remote *known, const weir_remote *heard)
{
    if (!known) {
        weir_remotes *all = &network->remotes;
        const size_t place = place_for(all, heard->id);
        WEIR_PUSH(all, NULL);
        memmove(all->items + place + 1, all->items + place,
                (all->count - 1 - place) * sizeof *all->items);
        known = all->items[place] = WEIR_NEW(weir_remote);
        known->id = heard->id;
        known->reached_at = weir_network_now(network);
    }
    bool is_same = weir_slice_equal(known->name, heard->name) &&
                   known->has_more_streams == heard->has_more_streams &&
                   known->streams.count == heard->streams.count;
    for (size_t i = 0; is_same && i < known->streams.count; i++) {
        is_same = weir_slice_equal(known->streams.items[i], heard->streams.items[i]);
    }
    network->must_plan |= !is_same;
    network->must_route = true;
    weir_arena_free(&known->arena);
    known->edition = heard->edition;
    known->arena = heard->arena;
    known->advert = heard->advert;
    known->name = heard->name;
    memcpy(&known->neighbours, &heard->neighbours, sizeof known->neighbours);
    known->streams = heard->streams;
    known->has_more_streams = heard->has_more_streams;
}

/* An advert in its own name that is newer than its own is from before the clock was set back. It
 * outdoes that only once a second, since the other may be a copy of its folder that does the same.
 */
bool weir_topology_take_advert(weir_link *link, weir_slice content)
{
    weir_network *network = link->network;
    weir_remote heard = {0};
    const bool is_sound = content.length <= ADVERT_SIZE_MAX && read_advert(&heard, content);
    weir_remote *known = weir_remote_find(network, heard.id);
    if (is_sound && heard.id == network->engine->broker) {
        const weir_time now = weir_network_now(network);
        if (heard.edition > network->edition) {
            network->edition = heard.edition;
            network->must_advertise |= now - network->outdone_at >= WEIR_SECOND;
            network->outdone_at = now;
        }
    } else if (is_sound &&
               (known ? heard.edition > known->edition : network->remotes.count < BROKERS_MAX)) {
        adopt(network, known, &heard);
        flood(network, content, link);
        return true;
    } else if (is_sound && known && heard.edition < known->edition && heard.id == link->broker) {
        weir_link_send(link, WEIR_FRAME_ADVERT, known->advert, false);
    }
    network->frames_dropped += is_sound && !known && heard.id != network->engine->broker;
    weir_arena_free(&heard.arena);
    return is_sound;
}

/* ---- Ways */

static bool lists(const weir_remote *remote, uint64_t neighbour)
{
    WEIR_EACH (each, &remote->neighbours) {
        if (*each == neighbour) return true;
    }
    return false;
}

static void reach(weir_remotes *reached, weir_remote *remote, weir_link *way, unsigned hops)
{
    remote->way = way;
    remote->hops = hops;
    WEIR_PUSH(reached, remote);
}

/* Between two others, a link counts only if both tell of it, since a broker that has died cannot
 * take back its advert. */
void weir_topology_route(weir_network *network)
{
    if (!network->must_route) return;
    network->must_route = false;
    network->must_list_feeds = true;
    WEIR_EACH (remote, &network->remotes) {
        (*remote)->way = NULL;
        (*remote)->hops = 0;
        WEIR_EACH (feed, &(*remote)->feeds) {
            feed->ask_at = 0;
            feed->is_confirmed = false;
        }
    }
    weir_remotes reached = {0};
    /* Of two links to one broker, the older may be to a process that has died unnoticed. */
    for (size_t i = network->links.count; i-- > 0;) {
        weir_link *link = network->links.items[i];
        weir_remote *remote = weir_remote_find(network, link->broker);
        if (remote && !remote->way) reach(&reached, remote, link, 1);
    }
    for (size_t i = 0; i < reached.count; i++) {
        const weir_remote *at = reached.items[i];
        WEIR_EACH (id, &at->neighbours) {
            weir_remote *next = weir_remote_find(network, *id);
            if (next && !next->way && lists(next, at->id)) {
                reach(&reached, next, at->way, at->hops + 1);
            }
        }
    }
    free(reached.items);
}

void weir_remote_send(weir_network *network, const weir_remote *remote, weir_frame_kind kind,
                      weir_slice content)
{
    if (!remote->way) return;
    weir_buffer letter = {0};
    weir_encode_word(&letter, remote->id);
    weir_encode_word(&letter, network->engine->broker);
    weir_encode_count(&letter, HOPS_MAX);
    weir_encode_frame(&letter, kind, content);
    weir_link_send(remote->way, WEIR_FRAME_LETTER, weir_buffer_slice(&letter), true);
    weir_buffer_free(&letter);
}

/* By then retention has dropped the first events that waited for it. */
void weir_topology_prune(weir_network *network)
{
    const weir_time now = weir_network_now(network);
    const weir_time age = (weir_time)network->engine->limits.retain_age;
    const weir_time since = now - (age > WEIR_HOUR ? age : WEIR_HOUR);
    size_t kept = 0;
    WEIR_EACH (remote, &network->remotes) {
        if ((*remote)->way) (*remote)->reached_at = now;
        if ((*remote)->reached_at >= since) {
            network->remotes.items[kept++] = *remote;
        } else {
            weir_remote_free(*remote);
        }
    }
    network->must_plan |= kept < network->remotes.count;
    network->remotes.count = kept;
    size_t cursor = 0;
    const weir_table *subscribers = &network->engine->catalog.interests.subscribers;
    for (const weir_subscriber *each;
         network->started < since && (each = weir_table_next(subscribers, &cursor));) {
        if (weir_remote_find(network, each->broker)) continue;
        fprintf(stderr,
                "weir: the broker %016" PRIx64 " has been out of reach for longer than "
                "`retain.age`, so its subscriptions here are dropped\n",
                each->broker);
        weir_interests_evict(network, each);
        return; /* The table has changed. */
    }
}
