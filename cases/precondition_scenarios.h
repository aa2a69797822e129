/* Made-up machines, each with one precondition unmet, and what NCCL's source does on them. */
#ifndef NH_CASES_PRECONDITION_SCENARIOS_H
#define NH_CASES_PRECONDITION_SCENARIOS_H

#define SCENARIO_COUNT 28

typedef struct {
    const char *topic;
    const char *name;
    const char *expected;
    char modelled[64];
} scenario;

void run_scenarios(int release, scenario results[SCENARIO_COUNT]);

#endif
