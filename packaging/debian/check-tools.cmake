# Without these CPack still makes a package, but one that depends on nothing.
foreach(tool dpkg-shlibdeps file)
  find_program(found_${tool} ${tool})
  if(NOT found_${tool})
    message(FATAL_ERROR "The package's dependencies need '${tool}': run scripts/install-packages deb")
  endif()
endforeach()
