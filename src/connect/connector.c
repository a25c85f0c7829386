#include "connect/connector.h"

#include <stdio.h>

#include "connect/http.h"

const weir_connector_spec *weir_connector_spec_of(const weir_connector *connector)
{
    return connector->spec;
}

void weir_connector_wait(weir_connector *connector, weir_time delay)
{
    event_add(connector->timer, &(struct timeval){delay / WEIR_SECOND, delay % WEIR_SECOND});
}

weir_time weir_connector_complain(weir_connector *connector, const weir_error *problem)
{
    enum { FIRST_WAIT = 100000, DOUBLINGS_MAX = 10 };
    const weir_connector_spec *spec = connector->spec;
    const weir_time longest = (spec->role == WEIR_SINK_ROLE ? 30 : 5) * WEIR_SECOND;
    if (connector->problem.status == WEIR_OK) {
        fprintf(stderr, "weir: the %s `%s` is failing: %s\n", weir_role_name(spec->role),
                spec->name.data, problem->message);
    }
    connector->problem = *problem;
    connector->failure_count++;
    weir_time wait = (weir_time)FIRST_WAIT << connector->failure_streak;
    connector->failure_streak += connector->failure_streak < DOUBLINGS_MAX;
    if (wait > longest) wait = longest;
    /* Those that failed together do not all come back together. */
    return wait - arc4random_uniform((uint32_t)(wait / 4));
}

void weir_connector_recover(weir_connector *connector)
{
    if (connector->problem.status != WEIR_OK) {
        fprintf(stderr, "weir: the %s `%s` works again\n", weir_role_name(connector->spec->role),
                connector->spec->name.data);
    }
    connector->problem.status = WEIR_OK;
    connector->failure_streak = 0;
}

void weir_connector_stop(weir_connector *connector)
{
    weir_http_cancel(connector);
    if (connector->driver->stop) connector->driver->stop(connector);
    memset(connector->state, 0, connector->driver->state_size);
    weir_buffer_free(&connector->inbox);
}

weir_status weir_connector_check_site(const weir_connector *connector, const weir_site *site,
                                      weir_error *error)
{
    const weir_connector_spec *spec = connector->spec;
    if (spec->is_from_config && weir_site_equal(&spec->site, site)) return WEIR_OK;
    return weir_hosts_check(connector->hub->options.hosts, site, error);
}

weir_slice weir_connector_link(const weir_connector *connector, weir_arena *arena, weir_slice topic)
{
    const weir_connector_spec *spec = connector->spec;
    const uint64_t site = weir_checksum(spec->site.host, spec->site.port);
    weir_buffer link = {.arena = arena};
    weir_put_char(&link, '@');
    weir_put_hex(&link, weir_checksum(spec->topics.count ? topic : spec->url, site), 16);
    weir_put_char(&link, ' ');
    return weir_buffer_slice(&link);
}

weir_digest weir_connector_echo(const weir_connector *connector, weir_stream_id stream,
                                weir_slice topic, weir_slice bytes)
{
    const weir_site *site = &connector->spec->site;
    weir_digest digest = weir_digest_of(bytes);
    digest.high ^= weir_checksum(topic, weir_checksum(site->host, stream << 16 | site->port));
    return digest;
}

/* ---- The ledger */

void weir_hub_remember(weir_hub *hub, weir_slice name, weir_slice value)
{
    weir_store *store = hub->options.store;
    if (weir_slice_equal(weir_ledger_get(&store->engine->ledger, name), value)) return;
    weir_store_apply(store, &(weir_entry){.kind = WEIR_ENTRY_MEMO, .memo = {name, value}}, NULL,
                     &(weir_error){0});
    hub->options.commit_soon(hub->options.context);
}

weir_slice weir_connector_memo_name(const weir_connector *connector, weir_arena *arena,
                                    weir_slice part)
{
    weir_buffer name = {.arena = arena};
    weir_put_format(&name, "state/%s/%s/", weir_role_plural(connector->spec->role),
                    connector->spec->name.data);
    weir_put(&name, part);
    return weir_buffer_slice(&name);
}

void weir_connector_remember(weir_connector *connector, weir_slice part, weir_slice value)
{
    weir_arena arena = {0};
    weir_hub_remember(connector->hub, weir_connector_memo_name(connector, &arena, part), value);
    weir_arena_free(&arena);
}

weir_slice weir_connector_recall(const weir_connector *connector, weir_slice part)
{
    weir_arena arena = {0};
    const weir_slice value = weir_ledger_get(&weir_connector_engine(connector)->ledger,
                                             weir_connector_memo_name(connector, &arena, part));
    weir_arena_free(&arena);
    return value;
}
