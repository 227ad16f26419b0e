// programs/small_tasks.sprat in StarPU. Registering the data is not timed.
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_one(void *buffers[], void *unused) {
    (void)unused;
    ++*(long *)STARPU_VARIABLE_GET_PTR(buffers[0]);
}

static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "increment"};
static struct starpu_codelet increment = {.cpu_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW}, .model = &model};

int main(int count, char **words) {
    const long tasks = count == 3 ? atol(words[1]) : 0;
    if (tasks < 1 || starpu_init(NULL) != 0) return 2;
    const long places = strcmp(words[2], "independent") == 0 ? tasks : 1;
    long *counters = calloc(places, sizeof *counters);
    starpu_data_handle_t *handles = calloc(places, sizeof *handles);
    for (long i = 0; i < places; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&counters[i], sizeof *counters);

    const double start = starpu_timing_now();
    for (long i = 0; i < tasks; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &increment;
        task->handles[0] = handles[i % places];
        if (starpu_task_submit(task) != 0) return 1;
    }
    starpu_task_wait_for_all();
    const double seconds = 1e-6 * (starpu_timing_now() - start);

    long sum = 0;
    for (long i = 0; i < places; i++) {
        starpu_data_unregister(handles[i]);
        sum += counters[i];
    }
    starpu_shutdown();
    printf("seconds %g\n", seconds / (double)tasks);
    return sum != tasks;
}
