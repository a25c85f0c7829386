/* Gives a running server the settings, sources, sinks and peers of a new config. */
#include "server/callers.h"

weir_status weir_server_check(weir_server *server, const weir_settings *settings,
                              const weir_connector_specs *connectors, const weir_catalog *catalog,
                              weir_error *error)
{
    weir_identity *identity;
    WEIR_TRY(weir_identity_create(settings->access, &identity, error));
    weir_identity_drop(identity);
    WEIR_TRY(weir_hub_load(server->hub, error));
    return weir_hub_check_config(server->hub, connectors, catalog, error);
}

weir_status weir_server_adopt(weir_server *server, weir_settings *settings,
                              weir_connector_specs *connectors, weir_error *error)
{
    weir_identity *identity;
    WEIR_TRY(weir_identity_create(settings->access, &identity, error));
    weir_status status = weir_hub_configure(server->hub, connectors, error);
    weir_hub_save(server->hub);
    if (status == WEIR_OK) status = weir_store_commit(server->options.store, error);
    if (status != WEIR_OK) {
        weir_identity_drop(identity);
        return status;
    }
    weir_identity_drop(server->identity);
    server->identity = identity;
    weir_hub_adopt(server->hub, settings->prefixes, &settings->access->hosts,
                   settings->auto_create);
    weir_hub_note_commit(server->hub);
    if (!weir_hosts_equal(&server->settings->access->hosts, &settings->access->hosts)) {
        /* Connections are checked when they are made. The next tick starts them all again. */
        weir_sessions_end(server);
        weir_hub_unload(server->hub);
    }
    weir_settings_drop(&server->settings);
    server->settings = weir_settings_hold(settings);
    server->limits = server->options.store->engine->limits;
    server->warning_mark = 0;
    weir_frames_free(&server->frames);
    weir_callers_review(server);
    weir_feeds_wake_all(server, false); /* Their streams may have gone. */
    return WEIR_OK;
}

bool weir_server_has_tokens(const weir_server *server)
{
    return server->settings->access->tokens.count > 0;
}
