#include "cli/flags.h"

bool weir_framing_flags(weir_arguments *arguments, weir_framing *framing)
{
    *framing = (weir_framing){0};
    for (weir_slice names = WEIR_SLICE(WEIR_MESSAGE_OPTIONS); names.length;) {
        const weir_slice name = weir_arena_copy(&arguments->arena, weir_slice_split(&names, ' '));
        const char *value = weir_flag_value(arguments, name.data);
        weir_error error;
        if (value && weir_framing_set(framing, name, weir_slice_of(value), &error) != WEIR_OK) {
            return !weir_usage_error(arguments, "%s", error.message);
        }
    }
    return true;
}

bool weir_output_flags(const weir_arguments *arguments, weir_format usual,
                       weir_event_writer *writer)
{
    const char *format = weir_flag_value(arguments, "output");
    const char *boundary = weir_flag_value(arguments, "output-boundary");
    weir_error error;
    writer->format = usual;
    if ((format &&
         weir_output_format_named(weir_slice_of(format), &writer->format, &error) != WEIR_OK) ||
        (boundary &&
         weir_boundary_named(weir_slice_of(boundary), &writer->boundary, &error) != WEIR_OK) ||
        weir_event_writer_check(writer, &error) != WEIR_OK) {
        return !weir_usage_error(arguments, "%s", error.message);
    }
    return true;
}
