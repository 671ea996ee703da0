# Install the Python packages and their scripts for colcon.
find_package(ament_cmake_python REQUIRED)

file(GLOB markers RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS */__init__.py)
foreach(marker IN LISTS markers)
  get_filename_component(package "${marker}" DIRECTORY)
  ament_python_install_package(${package} PACKAGE_DIR "${PROJECT_SOURCE_DIR}/${package}")
endforeach()

function(install_script name module)
  configure_file(cmake/script.py.in "scripts/${name}" @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  foreach(destination lib/${PROJECT_NAME} ${ARGN})
    install(PROGRAMS "${PROJECT_BINARY_DIR}/scripts/${name}" DESTINATION ${destination})
  endforeach()
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS anfis_ros/executables.py)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -B -c
    "from anfis_ros.executables import EXECUTABLES; print(*EXECUTABLES, sep=';', end='')"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  OUTPUT_VARIABLE executables
  COMMAND_ERROR_IS_FATAL ANY)
foreach(name IN LISTS executables)
  install_script(${name} anfis_ros.start)
endforeach()
install_script(anfis anfis_cli.main bin)
