/* The flags that say how to read and to write, which several commands share. */
#pragma once

#include "cli/command.h"
#include "syntax/event_writer.h"
#include "syntax/framing.h"

/* clang-format off */
#define WEIR_FRAMING_FLAGS                                                                         \
    {"format", "F", WEIR_RDF_FORMATS ", json or csv", 0, false},                                   \
    {"boundary", "B", WEIR_BOUNDARIES, 0, false},                                                  \
    {"encoding", "NAME", "such as windows-1252, for text that is not Unicode", 0, false},          \
    {"topic", "T", "what a mapping's {topic} is", 0, false},                                       \
    {"dates", "FORM", "dmy or mdy for 01/02/2026; spreadsheet or epoch for 46082", 0, false},                     \
    {"context", "URL", "a JSON-LD context to apply to the JSON", 0, false},                        \
    {"direction", "FORM", "keeps JSON-LD's @direction: i18n-datatype or compound-literal", 0, false}, \
    {"separator", "MARK", "CSV's: comma, semicolon, tab or bar", 0, false},                        \
    {"decimal", "MARK", "CSV's: point or comma, for a number such as 1,200", 0, false},            \
    {"columns", "NAMES", "such as id,ts,temp, for CSV that has no header", 0, false}

#define WEIR_OUTPUT_FLAGS(usual)                                                                   \
    {"output", "F", WEIR_RDF_FORMATS " or ndjson (default " usual ")", 0, false},                  \
    {"output-boundary", "B", "how to mark the events that are written", 0, false}
/* clang-format on */

/* Each gives false, having said why, if a flag is bad. */
bool weir_framing_flags(weir_arguments *arguments, weir_framing *framing);
bool weir_output_flags(const weir_arguments *arguments, weir_format usual,
                       weir_event_writer *writer);
