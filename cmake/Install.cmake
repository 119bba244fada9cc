# `cmake --install`, and the Debian package: `cpack -G DEB` in the build folder.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(generated ${PROJECT_BINARY_DIR}/generated)

# The program itself writes its man page and its completion. That waits until now, so that a plain build does
# not run what it has built.
install(CODE "
  file(MAKE_DIRECTORY \"${generated}\")
  foreach(kind man bash)
    execute_process(COMMAND \"$<TARGET_FILE:epicore>\" --generate \${kind}
                    OUTPUT_FILE \"${generated}/\${kind}\" RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR \"Cannot run $<TARGET_FILE:epicore> (\${failed}). Build it first.\")
    endif()
  endforeach()
  execute_process(COMMAND gzip -9nf \"${generated}/man\")")

# The three units restart in the same way, and have the same hardening.
file(READ ${packaging}/systemd/common.conf COMMON_SETTINGS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${packaging}/systemd/common.conf)
foreach(unit epicore.service epicore-agent.service epicore-worker.service)
  configure_file(${packaging}/systemd/${unit}.in ${generated}/systemd/${unit} @ONLY)
endforeach()

install(TARGETS epicore)
install(FILES ${generated}/man.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME epicore.1.gz)
install(FILES ${generated}/bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME epicore)
install(DIRECTORY ${generated}/systemd/ DESTINATION lib/systemd/system)
install(FILES ${packaging}/sysusers.conf DESTINATION lib/sysusers.d RENAME epicore.conf)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs ${packaging}/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
# Capstone's licence asks for this notice beside a binary that contains it.
if(capstone_archive)
  install(FILES /usr/share/doc/libcapstone-dev/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright.capstone
          OPTIONAL)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The epicore project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "triage of core dumps, for a whole fleet")
set(CPACK_PACKAGE_DESCRIPTION
    "epicore rebuilds the stacks that debuggers misread, labels each crash by
mechanism, and asks what the crashes have in common: which are one bug, when
it began, and which host has bad hardware.

The package starts no service and leaves kernel.core_pattern alone.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
deferred_packages(CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, nats-server")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${packaging}/debian/postinst ${packaging}/debian/prerm ${packaging}/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/debian/check-tools.cmake)
include(CPack)
