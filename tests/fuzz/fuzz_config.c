/* A whole config, as `weir check` takes it. It is read from memory, so it can name no file by a
 * relative path; an input that could name one by an absolute path is passed over. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool may_name_a_file(weir_slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        const bool is_in_url = i > 0 && (text.data[i - 1] == ':' || text.data[i - 1] == '/' ||
                                         weir_is_alphanumeric(text.data[i - 1]));
        if (text.data[i] == '\\' || (text.data[i] == '/' && !is_in_url)) return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (may_name_a_file((weir_slice){(const char *)data, size})) return -1;
    const int file = memfd_create("config", MFD_CLOEXEC);
    assert(write(file, data, size) == (ssize_t)size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/fd/%d", gettid(), file);
    setenv("WEIR_CONTEXTS", "/dev/null", true);
    weir_config config;
    weir_engine *engine = NULL;
    weir_error error = {0};
    const bool is_good = weir_config_load(&config, path, &error) == WEIR_OK &&
                         weir_config_start_engine(&config, &engine, &error) == WEIR_OK;
    assert(is_good || error.message[0]);
    weir_engine_destroy(engine);
    weir_config_free(&config);
    close(file);
    return 0;
}
