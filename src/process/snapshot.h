/* What /proc says about running tasks, as the records that the kernel would have sent. */
#pragma once

#include "base/text.h"
#include "event/record.h"

/* Appends the process's threads. */
void process_threads(int pid, int_list *tids);
void all_processes(int_list *pids);

/* To be freed; NULL if the thread has gone. */
char *task_name(int pid, int tid);

/* False for a zombie too. */
bool task_is_alive(int tid);

/* Gets each record. It may change it, but not keep it. */
struct record_sink {
	void (*take)(void *context, struct record *record);
	void *context;
};

/* A COMM record. */
void snapshot_thread(int pid, int tid, struct record_sink sink);
/* An MMAP2 record for each mapping of code, as thread `tid` sees them. False if there is none. */
bool snapshot_mappings(int pid, int tid, struct record_sink sink);
/* Both, for all of a process's threads. */
void snapshot_process(int pid, struct record_sink sink);

/* MMAP2 records for the kernel, whose `_text` is at `text_address` (0 if hidden), and
 * its modules. */
void snapshot_kernel(uint64_t text_address, struct build_id build_id, struct record_sink sink);
