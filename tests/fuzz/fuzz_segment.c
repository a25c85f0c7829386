/* A log of one segment: as it is, and with its checksums mended so that its entries are reached. */
#include "exercise.h"
#include "store/segment.h"
#include "store/verify.h"

static void ignore(void *context, const weir_error *fault)
{
    (void)context, (void)fault;
}

static void try_segment(weir_slice bytes, bool verifies)
{
    faulty_disk *disk = faulty_disk_create(0);
    weir_error error;
    weir_file_replace(&disk->disk, "00000001.log", bytes, &error);
    if (verifies) weir_verify(&disk->disk, &(weir_audit){.report = ignore}, &error);
    weir_store *store = store_on(disk, &error);
    assert(store || strstr(error.message, "memory"));
    if (store && !verifies) exercise(store);
    weir_store_close(store);
    faulty_disk_destroy(disk);
}

static void mend(weir_slice bytes, weir_buffer *out)
{
    enum { SALT_AT = 20, HEAD_SIZE = 37, COMMIT_SIZE = 20 };
    const uint64_t salt = weir_load_fixed(bytes.data + SALT_AT, 8);
    weir_head_begin(out, WEIR_SEGMENT_FILE);
    weir_encode_word(out, salt);
    weir_encode_count(out, 1);
    weir_head_end(out);
    weir_buffer records = {0};
    for (bytes = weir_slice_after(bytes, HEAD_SIZE); bytes.length >= COMMIT_SIZE;) {
        const uint64_t size = weir_record_size(bytes.data);
        if (size <= bytes.length) {
            const size_t start = weir_record_begin(&records);
            weir_put(&records,
                     weir_slice_between(bytes.data + WEIR_RECORD_HEAD_SIZE, bytes.data + size));
            weir_record_end(&records, start, salt, HEAD_SIZE);
        }
        bytes = weir_slice_after(bytes, size <= bytes.length ? size : COMMIT_SIZE);
    }
    weir_commit_end(&records, salt, HEAD_SIZE);
    weir_put(out, weir_buffer_slice(&records));
    weir_buffer_free(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const weir_slice bytes = {(const char *)data, size};
    if (size % 16 == 0 || size < 64) {
        try_segment(bytes, true);
        return 0;
    }
    weir_buffer mended = {0};
    mend(bytes, &mended);
    try_segment(weir_buffer_slice(&mended), false);
    weir_buffer_free(&mended);
    return 0;
}
