# What `cmake --install` copies, in three components: runtime, compiler and docs.
# bin, include and lib have those names on every system, since spratc finds the others from its own place.

include(GNUInstallDirs)

install(TARGETS sprat DESTINATION bin COMPONENT runtime)
if(TARGET sprat_shared)
    install(TARGETS sprat_shared DESTINATION lib COMPONENT runtime)
endif()
install(DIRECTORY profiles DESTINATION ${CMAKE_INSTALL_DATADIR}/sprat COMPONENT runtime)

get_property(headers GLOBAL PROPERTY SPRAT_SHIPPED_HEADERS)
foreach(header ${headers})
    cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE place)
    cmake_path(GET place PARENT_PATH folder)
    install(FILES ${header} DESTINATION ${folder} COMPONENT runtime)
endforeach()

if(SPRAT_COMPILER)
    set_target_properties(spratc PROPERTIES INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS spratc DESTINATION bin COMPONENT compiler)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib COMPONENT compiler)
    install(TARGETS sprat_runtime sprat_energy sprat_library DESTINATION lib COMPONENT compiler)
endif()

set(docs ${CMAKE_INSTALL_DATADIR}/doc/sprat)
install(FILES README.md LICENSE DESTINATION ${docs} COMPONENT docs)
install(DIRECTORY docs DESTINATION ${docs} COMPONENT docs)
install(FILES man/spratc.1 man/sprat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT docs)
install(FILES man/sprat-variables.7 DESTINATION ${CMAKE_INSTALL_MANDIR}/man7 COMPONENT docs)
