/* Each command takes the arguments after its name, and returns the exit code. */
#ifndef NH_CLI_COMMANDS_H
#define NH_CLI_COMMANDS_H

int nh_command_run(int argc, char **argv);
int nh_command_list(int argc, char **argv);
int nh_command_reduce(int argc, char **argv);
int nh_command_compare(int argc, char **argv);
int nh_command_analyze(int argc, char **argv);
int nh_command_audit(int argc, char **argv);
int nh_command_ncu(int argc, char **argv);
int nh_command_nsys(int argc, char **argv);
int nh_command_exec(int argc, char **argv);
int nh_command_diagnose(int argc, char **argv);

#endif
