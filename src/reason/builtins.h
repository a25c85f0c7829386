/* What the builtins of rules do. */
#pragma once

#include "reason/inference.h"

/* Runs a call under the current bindings, and adds those that it makes. False if it fails. */
bool weir_builtin_run(weir_inference *inference, const weir_call *call);

/* Works out the value that argument `unknown`, an object of `predicate`, must have for the call to
 * hold; WEIR_NO_TERM if none will do. Returns false if it cannot tell. */
bool weir_builtin_solve(weir_inference *inference, const weir_call *call, unsigned unknown,
                        weir_term predicate, weir_term *value);
