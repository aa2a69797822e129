/* Each stand-in of the simulator exports one of these, by which it is told from the real library.
 */
#ifndef NH_BASE_SIM_MARKERS_H
#define NH_BASE_SIM_MARKERS_H

#define NH_SIM_CUDA_MARKER nh_sim_cuda_marker
#define NH_SIM_NCCL_MARKER nh_sim_nccl_marker

#define NH_QUOTED(word) #word
#define NH_NAME_OF(marker) NH_QUOTED(marker)

#endif
