/* What users are told of the network. */
#include "match/resolution.h"
#include "network/wishes.h"
#include "syntax/json.h"

static int compare_reports(const void *a, const void *b)
{
    return weir_slice_compare(((const weir_broker_report *)a)->name,
                              ((const weir_broker_report *)b)->name);
}

/* One that has been given a new data folder is there twice. */
static bool is_superseded(const weir_network *network, const weir_remote *remote)
{
    for (size_t i = 0; !remote->way && i < network->remotes.count; i++) {
        const weir_remote *other = network->remotes.items[i];
        if (other->edition > remote->edition && weir_slice_equal(other->name, remote->name)) {
            return true;
        }
    }
    return false;
}

weir_network_report weir_network_describe(const weir_network *network, weir_arena *arena)
{
    weir_network_report report = {.frames_sent = network->frames_sent,
                                  .frames_relayed = network->frames_relayed,
                                  .frames_dropped = network->frames_dropped};
    WEIR_EACH (each, &network->remotes) {
        const weir_remote *remote = *each;
        const weir_subscriber *subscriber =
            weir_subscriber_find(&network->engine->catalog.interests, remote->id);
        weir_broker_report one = {.name = remote->name, .hops = remote->way ? remote->hops : 0};
        memcpy(one.figures, remote->figures, sizeof one.figures);
        one.figures[WEIR_SUBSCRIPTIONS_HELD] = subscriber ? subscriber->interests.count : 0;
        WEIR_EACH (feed, &remote->feeds) {
            one.figures[WEIR_EVENTS_WAITING] += feed->waiting_count;
            if (feed->problem.status != WEIR_OK) one.problem = feed->problem.message;
        }
        if (!is_superseded(network, remote)) WEIR_ARENA_PUSH(arena, &report.brokers, one);
    }
    WEIR_SORT(&report.brokers, compare_reports);
    return report;
}

/* ---- Plans */

typedef enum { FORWARDED, COVERED, PENDING, UNREACHABLE, LACKING, STATE_COUNT } state;

/* STATE_COUNT if it has no wish there. `cover` gets the subscription that stands for it. */
static state state_at(const weir_remote *remote, const weir_stream *subscription,
                      weir_stream_id *cover)
{
    state found = STATE_COUNT;
    WEIR_EACH (each, &remote->wishes) {
        const weir_wish *wish = *each;
        if (wish->demand->subscription != subscription->id) continue;
        while (wish->cover) wish = wish->cover;
        *cover = wish->demand->subscription;
        if (found != FORWARDED) found = *cover == subscription->id ? FORWARDED : COVERED;
    }
    bool has_stream = false;
    WEIR_EACH (source, &subscription->definition->from) {
        has_stream |= weir_remote_has_stream(remote, source->name);
    }
    if (!has_stream) return LACKING;
    const weir_feed *feed = weir_feed_find(remote, 0);
    return found == STATE_COUNT                                                     ? found
           : !remote->way                                                           ? UNREACHABLE
           : feed && feed->is_confirmed && feed->confirmed_digest == remote->digest ? found
                                                                                    : PENDING;
}

/* The brokers that the knowledge has for it, and that have never been heard of. */
static void add_strangers(const weir_network *network, weir_arena *arena,
                          const weir_stream *subscription, weir_slices *names)
{
    weir_gazetteer gazetteer = weir_catalog_gazetteer(&network->engine->catalog, arena);
    const weir_terms brokers =
        weir_resolve_targets(&gazetteer, subscription->definition->filter).brokers;
    weir_term_set known = {0};
    weir_term_set_add(arena, &known, network->engine->name);
    WEIR_EACH (remote, &network->remotes) {
        weir_term_set_add(arena, &known, weir_term_iri(arena, (*remote)->name));
    }
    WEIR_EACH (broker, &brokers) {
        if (weir_term_set_has(&known, *broker)) continue;
        weir_buffer name = {.arena = arena};
        weir_put_json_string(&name, weir_node_text(*broker));
        WEIR_ARENA_PUSH(arena, names, weir_buffer_slice(&name));
    }
}

void weir_put_forwarding(weir_buffer *out, weir_network *network, const weir_stream *subscription)
{
    static const char *const names[STATE_COUNT] = {"forwarded", "covered", "pending", "unreachable",
                                                   "lacking"};
    weir_arena arena = {0};
    weir_slices lists[STATE_COUNT] = {0};
    weir_wishes_renew(network);
    WEIR_EACH (remote, &network->remotes) {
        weir_stream_id cover = 0;
        const state found = state_at(*remote, subscription, &cover);
        if (found == STATE_COUNT || is_superseded(network, *remote)) continue;
        weir_buffer item = {.arena = &arena};
        if (found == COVERED) weir_put_text(&item, "{\"broker\":");
        weir_put_json_string(&item, (*remote)->name);
        if (found == COVERED) {
            weir_put_json_text_field(&item, "by",
                                     weir_catalog_find_id(&network->engine->catalog, cover)->name);
            weir_put_char(&item, '}');
        }
        WEIR_ARENA_PUSH(&arena, &lists[found], weir_buffer_slice(&item));
    }
    add_strangers(network, &arena, subscription, &lists[UNREACHABLE]);
    for (size_t i = 0; i < STATE_COUNT; i++) {
        WEIR_SORT(&lists[i], weir_slice_order);
        weir_put_format(out, ",\"%s\":[", names[i]);
        WEIR_EACH (item, &lists[i]) {
            weir_put_json_comma(out);
            weir_put(out, *item);
        }
        weir_put_char(out, ']');
    }
    weir_arena_free(&arena);
}
