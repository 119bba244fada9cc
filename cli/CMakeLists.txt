add_layer(cli ABOVE web EMBED *.roff *.bash)

# Each commands/NAME.c defines `const struct command NAME_command`.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}\n")

add_executable(epicore main.c)
target_include_directories(epicore PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(epicore PRIVATE epicore_cli)
set_target_properties(epicore PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
