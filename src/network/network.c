#include "network/node.h"
#include "network/sites.h"
#include "network/wishes.h"

weir_network *weir_network_create(const weir_network_options *options)
{
    weir_network *network = WEIR_NEW(weir_network);
    network->options = *options;
    network->engine = options->store->engine;
    network->started = options->clock();
    network->must_advertise = true;
    return network;
}

void weir_network_destroy(weir_network *network)
{
    if (!network) return;
    WEIR_EACH (remote, &network->remotes) weir_remote_free(*remote);
    free(network->remotes.items);
    free(network->links.items);
    weir_buffer_free(&network->advert);
    weir_arena_free(&network->plan);
    weir_sites_forget(network);
    free(network);
}

void weir_network_allow_creating(weir_network *network, bool may_create)
{
    network->options.may_create = may_create;
    network->may_advertise = true;
}

bool weir_network_is_alone(const weir_network *network)
{
    return !network->links.count && !network->remotes.count &&
           !network->engine->catalog.interests.subscribers.count;
}

/* Work that follows the size of the catalog waits a few times as long as it last took, so that a
 * run of definitions does not spend the broker's time on it. */
static weir_time after_rest(const weir_network *network, weir_time started)
{
    const weir_time now = weir_network_now(network);
    const weir_time taken = now - started;
    return now + 4 * (taken < WEIR_MINUTE ? taken : WEIR_MINUTE);
}

void weir_network_turn(weir_network *network)
{
    const weir_catalog *catalog = &network->engine->catalog;
    weir_time now = weir_network_now(network);
    if (network->advertised_version != catalog->version && now >= network->advertise_after) {
        network->advertised_version = catalog->version;
        network->must_list_feeds = true;
        WEIR_EACH (link, &network->links) weir_link_reflect(*link);
        weir_topology_advertise(network);
        network->advertise_after = after_rest(network, now);
    } else if (network->must_advertise || network->may_advertise) {
        weir_topology_advertise(network);
    }
    weir_topology_route(network);
    now = weir_network_now(network);
    if (now >= network->plan_after && weir_wishes_renew(network)) {
        network->plan_after = after_rest(network, now);
    }
    WEIR_EACH (remote, &network->remotes) weir_orders_serve(network, *remote);
    /* From here on it may apply entries, which no answer may tell of before their commit. */
    if (network->must_list_feeds && !network->must_plan) weir_feeds_list(network);
    WEIR_EACH (remote, &network->remotes) weir_feeds_ask(network, *remote);
    if (now >= network->prune_after) {
        network->prune_after = now + WEIR_SECOND;
        weir_topology_prune(network);
    }
}
