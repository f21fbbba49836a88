# Writes the pages in FOLDER to OUTPUT, as the cases of a StringSwitch.
file(GLOB pages ${FOLDER}/cuda-*.md)
set(cases "")
foreach(page IN LISTS pages)
  get_filename_component(check ${page} NAME_WLE)
  file(READ ${page} text)
  string(APPEND cases ".Case(\"${check}\", R\"check_page(${text})check_page\")\n")
endforeach()
file(WRITE ${OUTPUT} "${cases}")
