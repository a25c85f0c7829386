#include "connect/mqtt_dial.h"

#include <errno.h>
#include <inttypes.h>
#include <mqtt_protocol.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "connect/chore.h"

#define SYSTEM_AUTHORITIES "/etc/ssl/certs"

/* A source says nothing while it fetches, so it asks for more patience. TCP then finds a dead peer.
 */
enum { KEEP_ALIVE_SECONDS = 30, FETCHING_KEEP_ALIVE_SECONDS = 1200, IN_FLIGHT_MAX = 1000 };

struct weir_dial {
    weir_chore *chore; /* NULL once it has been joined. */
    int signal;
    weir_arena arena;
    struct mosquitto *client;
    mosquitto_property *properties;
    const char *host;
    int port, keep_alive, result, failure;
    weir_mqtt_detail detail;
};

static void destroy(void *context)
{
    weir_dial *dial = context;
    mosquitto_destroy(dial->client);
    mosquitto_property_free_all(&dial->properties);
    if (dial->signal >= 0) close(dial->signal);
    weir_arena_free(&dial->arena);
    free(dial);
}

void weir_dial_free(weir_dial *dial)
{
    if (dial->chore) {
        weir_chore_abandon(dial->chore, destroy);
    } else {
        destroy(dial);
    }
}

void weir_mqtt_note(weir_mqtt_detail *detail, int level, const char *text)
{
    if (level == MOSQ_LOG_ERR && !detail->text[0]) {
        snprintf(detail->text, sizeof detail->text, "%s", text);
    }
}

static void on_log(struct mosquitto *client, void *dial, int level, const char *text)
{
    (void)client;
    weir_mqtt_note(&((weir_dial *)dial)->detail, level, text);
}

const char *weir_mqtt_explain(int result, int failure)
{
    return result == MOSQ_ERR_ERRNO       ? strerror(failure)
           : result == MOSQ_ERR_EAI       ? gai_strerror(failure)
           : result == MOSQ_ERR_KEEPALIVE ? "it has stopped answering"
           : result == MOSQ_ERR_CONN_LOST ? "it closed the connection"
                                          : mosquitto_strerror(result);
}

static void run(void *context)
{
    weir_dial *dial = context;
    dial->result = mosquitto_connect_bind_v5(dial->client, dial->host, dial->port, dial->keep_alive,
                                             NULL, dial->properties);
    dial->failure = errno;
    eventfd_write(dial->signal, 1);
}

/* Without this, a key that has a passphrase would be asked for on the terminal. */
static int give_no_passphrase(char *room, int size, int is_writing, void *context)
{
    (void)is_writing, (void)context;
    if (size > 0) room[0] = 0;
    return 0;
}

/* libmosquitto sets up its global TLS state, with no lock, in its first connection. So that two
 * threads cannot both do so, that connection is made here, to a socket of our own. */
static void prime_tls(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int own = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (own < 0) return;
    struct mosquitto *client = mosquitto_new(NULL, true, NULL);
    if (client && bind(own, (struct sockaddr *)&address, size) == 0 && listen(own, 1) == 0 &&
        getsockname(own, (struct sockaddr *)&address, &size) == 0 &&
        mosquitto_tls_set(client, NULL, SYSTEM_AUTHORITIES, NULL, NULL, NULL) == MOSQ_ERR_SUCCESS) {
        mosquitto_connect_async(client, "127.0.0.1", ntohs(address.sin_port), KEEP_ALIVE_SECONDS);
    }
    mosquitto_destroy(client);
    close(own);
}

static int set_tls(struct mosquitto *client, const weir_connector_spec *spec)
{
    static pthread_once_t priming = PTHREAD_ONCE_INIT;
    if (!weir_slice_is(spec->site.scheme, "mqtts")) return MOSQ_ERR_SUCCESS;
    pthread_once(&priming, prime_tls);
    if (!spec->ca_file) mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
    return mosquitto_tls_set(client, spec->ca_file, spec->ca_file ? NULL : SYSTEM_AUTHORITIES,
                             spec->certificate_file, spec->key_file, give_no_passphrase);
}

/* The id is the same at each start with one data folder, and within the 23 bytes that every broker
 * takes. */
static weir_status prepare(const weir_connector *connector, weir_dial *dial, weir_error *error)
{
    const weir_connector_spec *spec = connector->spec;
    const bool is_source = spec->role == WEIR_SOURCE_ROLE;
    weir_slice password;
    WEIR_TRY(weir_connector_check_site(connector, &spec->site, error));
    WEIR_TRY(weir_secret_reveal(spec->password, &dial->arena, &password, error));
    const uint64_t own =
        weir_checksum(spec->name, weir_connector_engine(connector)->broker + spec->role);
    const weir_slice id = spec->client_id.length
                              ? spec->client_id
                              : weir_arena_format(&dial->arena, "weir%016" PRIx64, own);
    const weir_slice host = spec->site.host;
    dial->host =
        weir_arena_copy(&dial->arena,
                        host.data[0] == '[' ? (weir_slice){host.data + 1, host.length - 2} : host)
            .data;
    dial->port = spec->site.port;
    dial->keep_alive = spec->fetches ? FETCHING_KEEP_ALIVE_SECONDS : KEEP_ALIVE_SECONDS;
    dial->client = mosquitto_new(id.data, !is_source, dial);
    if (!dial->client) {
        return weir_fail(error, WEIR_IO_FAILED, "cannot make an MQTT client: %s", strerror(errno));
    }
    mosquitto_log_callback_set(dial->client, on_log);
    mosquitto_threaded_set(dial->client, true);
    mosquitto_int_option(dial->client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_int_option(dial->client, MOSQ_OPT_PROTOCOL_VERSION,
                         spec->speaks_mqtt5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
    mosquitto_int_option(dial->client, MOSQ_OPT_RECEIVE_MAXIMUM, IN_FLIGHT_MAX);
    if (spec->speaks_mqtt5 && is_source) {
        mosquitto_property_add_int32(&dial->properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL,
                                     UINT32_MAX);
    }
    int result = mosquitto_username_pw_set(dial->client, spec->username.data,
                                           password.length ? password.data : NULL);
    if (result == MOSQ_ERR_SUCCESS) result = set_tls(dial->client, spec);
    if (result == MOSQ_ERR_SUCCESS) return WEIR_OK;
    return weir_fail(error, WEIR_IO_FAILED, "the `username` or the `tls` files cannot be used: %s",
                     mosquitto_strerror(result));
}

weir_status weir_dial_start(const weir_connector *connector, weir_dial **dial, weir_error *error)
{
    weir_dial *self = WEIR_NEW(weir_dial);
    self->signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    weir_status status = prepare(connector, self, error);
    if (status == WEIR_OK && self->signal >= 0) self->chore = weir_chore_start(run, self);
    if (status == WEIR_OK && !self->chore) {
        status =
            weir_fail(error, WEIR_IO_FAILED, "there are no descriptors or threads to connect with");
    }
    if (status != WEIR_OK) {
        destroy(self);
        return status;
    }
    *dial = self;
    return WEIR_OK;
}

int weir_dial_signal(const weir_dial *dial)
{
    return dial->signal;
}

weir_status weir_dial_finish(weir_dial *dial, struct mosquitto **client, weir_error *error)
{
    weir_chore_join(dial->chore);
    dial->chore = NULL;
    if (dial->result != MOSQ_ERR_SUCCESS || dial->detail.text[0]) {
        return weir_fail(error, WEIR_IO_FAILED, "%s",
                         dial->detail.text[0] ? dial->detail.text
                                              : weir_mqtt_explain(dial->result, dial->failure));
    }
    const int socket = mosquitto_socket(dial->client);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEP_ALIVE_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEP_ALIVE_SECONDS / 6}, sizeof(int));
    *client = dial->client;
    dial->client = NULL;
    return WEIR_OK;
}
