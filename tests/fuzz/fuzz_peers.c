/* Frames from another broker. The first two bytes of each piece give its length. */
#include "exercise.h"
#include "network/network.h"

static const char config[] = "streams: {own: {key: id}, shared: {key: id}}\n"
                             "subscriptions: {far: {from: own, scope: network, if: temp > 1},"
                             " quiet: {from: shared, silent: 1s}}";

static weir_time read_clock(void)
{
    return WEIR_HOUR;
}

static void ignore(void *context)
{
    (void)context;
}

static weir_status apply(void *store, weir_entry *entry, weir_receipt *receipt, weir_error *error)
{
    entry->clock = read_clock();
    return weir_store_apply(store, entry, receipt, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static weir_slice shared = {"shared", sizeof "shared" - 1};
    weir_arena arena = {0};
    weir_prefixes prefixes = {.arena = &arena};
    weir_error error;
    faulty_disk *disk = faulty_disk_create(0);
    weir_store *store = store_on(disk, &error);
    weir_prefixes_add_usual(&prefixes);
    start_with_config(store, &prefixes, config, WEIR_DEFAULT_LIMITS, read_clock());
    publish_text(store, shared, WEIR_SLICE("{\"id\": \"a\"}"), read_clock(), &error);
    weir_network *network =
        weir_network_create(&(weir_network_options){store, true, read_clock, apply, store});
    weir_link *link = weir_link_open(network, &(weir_slices){&shared, 1, 1}, ignore, NULL);
    for (weir_slice rest = {(const char *)data, size}; rest.length > 2;) {
        const size_t length = weir_load_fixed(rest.data, 2);
        const weir_slice piece = {rest.data + 2,
                                  length < rest.length - 2 ? length : rest.length - 2};
        rest = weir_slice_after(rest, 2 + piece.length);
        if (weir_link_receive(link, piece, &error) != WEIR_OK) break;
        assert(weir_store_commit(store, &error) == WEIR_OK);
        weir_network_turn(network);
        weir_link_take(link, &(weir_buffer){.arena = &arena});
    }
    weir_network_describe(network, &arena);
    weir_link_close(link);
    weir_network_destroy(network);
    exercise(store);
    weir_store_close(store);
    store = store_on(disk, &error);
    assert(store); /* Nothing that a peer sends may keep the broker from starting. */
    weir_store_close(store);
    faulty_disk_destroy(disk);
    weir_arena_free(&arena);
    return 0;
}
