/* Makes a data folder of a backup, or of a copy of one. */
#pragma once

#include "base/calendar.h"
#include "store/disk.h"

/* The broker may have gone on after the backup, and readers and other brokers know its events by
 * their numbers. So the restored one numbers on from where that cannot have got to by `now`.
 *
 * `to` must be free of weir's data, but for what a restore has left unfinished. Until this has
 * succeeded, no broker will open the folder. Damage that stops any start leaves it empty. */
weir_status weir_restore(weir_disk *from, weir_disk *to, weir_time now, weir_error *error);
