/* A plugin with whichever fault its options or the compiler's -D flags ask for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "invar_plugin.h"

#ifndef NAME
#define NAME "faulty"
#endif
#ifndef VERSION
#define VERSION INVAR_ABI_VERSION
#endif

static int *volatile nowhere;

/* Leaves a trace of having been loaded. */
__attribute__((constructor)) static void loaded(void) {
  const char *path = getenv("FAULTY_TRACE");
  FILE *trace = path ? fopen(path, "w") : NULL;
  if (trace) fprintf(trace, "%d", getpid()), fclose(trace);
#ifdef HANG_ON_LOAD
  pause();
#endif
#ifdef CRASH_ON_LOAD
  *nowhere = 0;
#endif
}

/* It misbehaves on commands with a bound of 7 moves, and claims that the others have no witness. */
static void solve(const InvarHost *host) {
  const char *fault = host->option(host, "fault");
  puts("noise on standard output");
  fflush(stdout);
  if (host->max_steps != 7) host->answer_none(host);

  InvarState path[2];
  host->successors(host, INVAR_START, path, 1);
  path[1] = path[0];
  if (!strcmp(fault, "crash")) *nowhere = 0;
  if (!strcmp(fault, "exit")) exit(0);
  if (!strcmp(fault, "garble")) host->answer(host, "{\"outcome\": [");
  if (!strcmp(fault, "empty")) host->answer(host, "{\"outcome\": {\"Found\": {\"states\": [{}], \"steps\": []}}}");
  if (!strcmp(fault, "lie")) host->answer_path(host, path, 1);
  if (!strcmp(fault, "leap")) host->answer_path(host, path, 2);
  if (!strcmp(fault, "stranger")) host->is_goal(host, 12345);
  while (!strcmp(fault, "hang")) pause();
  for (int hoarded = 0; !strcmp(fault, "hoard"); usleep(1000))
    if (hoarded++ < 1024) memset(malloc(1 << 20), 1, 1 << 20);
}

#ifndef NO_SYMBOL
const InvarPlugin *invar_plugin(void) {
  static const InvarOption options[] = {{"fault", "what to do wrong"}};
  static const InvarPlugin plugin = {VERSION, INVAR_REACH, NAME, "misbehaves", options, 1, solve};
  return &plugin;
}
#endif
