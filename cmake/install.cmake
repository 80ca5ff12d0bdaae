# Two components: `runtime` has the programs, and `dev` the C++ client.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# All that `cmake --install` needs, without the tests.
add_custom_target(installable)
add_dependencies(installable bitlathe bitlathe-server bitlathe_client_archive)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS bitlathe bitlathe-server)
install(DIRECTORY proto/bitlathe proto/inference DESTINATION ${CMAKE_INSTALL_DATADIR}/bitlathe/proto)
# Not among the documents, which slim images leave out.
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/bitlathe PATTERN __pycache__ EXCLUDE)
install(FILES deploy/bitlathe.service DESTINATION lib/systemd/system)
install(FILES deploy/bitlathe.sysusers DESTINATION lib/sysusers.d RENAME bitlathe.conf)
install(FILES README.md TYPE DOC)
install(DIRECTORY deploy docs TYPE DOC PATTERN debian EXCLUDE)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME dev)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bitlathe)
install(TARGETS bitlathe_client_archive EXPORT bitlathe-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/bitlathe ${PROJECT_BINARY_DIR}/proto/bitlathe TYPE INCLUDE
        FILES_MATCHING PATTERN *.h)
install(EXPORT bitlathe-targets NAMESPACE bitlathe:: DESTINATION ${package_dir})
write_basic_package_version_file(bitlathe-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/bitlathe-config.cmake ${PROJECT_BINARY_DIR}/bitlathe-config-version.cmake
        DESTINATION ${package_dir})
