/* xsd:dayTimeDuration, and the arithmetic of instants. */
#pragma once

#include "rdf/number.h"

/* Also an xsd:duration that has no years or months. */
bool weir_duration_of(weir_term term, weir_time *duration);

/* An instant plus or minus a duration, or minus an instant; or a duration plus or minus another.
 * Instants come out in UTC. WEIR_NO_TERM for anything else. */
weir_term weir_time_calculate(weir_arena *arena, weir_operation operation, weir_term a,
                              weir_term b);
