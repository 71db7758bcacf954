find_package(GTest REQUIRED)

foreach(folder support sweep reference io cli emulator)
  add_subdirectory(${folder})
endforeach()
