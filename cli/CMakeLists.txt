add_layer(cli ABOVE server EMBED *.roff *.bash EXCEPT main.c)

add_executable(epicore main.c)
target_link_libraries(epicore PRIVATE epicore_cli)
set_target_properties(epicore PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
