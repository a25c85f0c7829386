/* The state in a snapshot, whose checksum is taken to hold. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faulty_disk *disk = faulty_disk_create(0);
    weir_error error;
    weir_store *store = store_on(disk, &error);
    if (weir_engine_load(store->engine, (weir_slice){(const char *)data, size}, &error) ==
        WEIR_OK) {
        exercise(store);
    }
    weir_store_close(store);
    faulty_disk_destroy(disk);
    return 0;
}
