/* An archive, with every kind of file in it, as `weir verify` and `weir restore` read one. */
#include "../unit/faulty_disk.h"
#include "store/archive.h"
#include "store/restore.h"
#include "store/verify.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect_named(void *context, const weir_error *fault)
{
    (void)context;
    assert(strstr(fault->message, "backup"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    faulty_disk *holder = faulty_disk_create(0);
    faulty_disk *target = faulty_disk_create(0);
    weir_error error;
    weir_disk *archive;
    weir_audit audit = {.report = expect_named};
    weir_file_replace(&holder->disk, "b", (weir_slice){(const char *)data, size}, &error);
    if (weir_archive_open(&holder->disk, "b", "backup", &archive, &error) == WEIR_OK &&
        weir_verify(archive, &audit, &error) == WEIR_OK) {
        const weir_status status = weir_restore(archive, &target->disk, 0, &error);
        assert(status == WEIR_OK || audit.fault_count);
    }
    weir_archive_close(archive);
    faulty_disk_destroy(target);
    faulty_disk_destroy(holder);
    return 0;
}
