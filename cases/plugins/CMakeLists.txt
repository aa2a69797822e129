# NCCL finds libnccl-net-NAME.so on the library path, for NCCL_NET_PLUGIN=NAME.
function(nh_net_plugin name folder)
  add_library(nh_plugin_${name} MODULE net_plugin.c)
  nh_strict(nh_plugin_${name})
  target_compile_definitions(nh_plugin_${name} PRIVATE ${ARGN})
  set_target_properties(nh_plugin_${name} PROPERTIES OUTPUT_NAME nccl-net-nh-${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${NH_PRIVATE_DIR}/${folder})
  install(TARGETS nh_plugin_${name} LIBRARY DESTINATION lib/${NH_PRIVATE_DIR}/${folder})
  add_dependencies(nh_run nh_plugin_${name})
endfunction()

nh_net_plugin(no-devices plugins NH_PLUGIN_NAME="NoDevices" NH_PLUGIN_DEVICES=0 NH_PLUGIN_NET=ncclNetPlugin_v6)
nh_net_plugin(bad-abi plugins NH_PLUGIN_NAME="BadAbi" NH_PLUGIN_DEVICES=0 NH_PLUGIN_NET=ncclNetPlugin_v3)
# The site's plugins under --sim-fabric. They claim a device that only the simulator can use.
nh_net_plugin(site sim NH_PLUGIN_NAME="SimSharp" NH_PLUGIN_DEVICES=1 NH_PLUGIN_NET=ncclNetPlugin_v6
  NH_PLUGIN_COLLNET=ncclCollNetPlugin_v6)
nh_net_plugin(ibext sim NH_PLUGIN_NAME="IBext_v6" NH_PLUGIN_DEVICES=1 NH_PLUGIN_NET=ncclNetPlugin_v6)
nh_net_plugin(fastrak sim NH_PLUGIN_NAME="FasTrak" NH_PLUGIN_DEVICES=1 NH_PLUGIN_NET=ncclNetPlugin_v6
  NH_PLUGIN_NEEDS="NCCL_FASTRAK_IFNAME")
