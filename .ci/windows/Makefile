# Stands in for the rules of R for Windows. It runs in src, after configure.win.
here := $(dir $(lastword $(MAKEFILE_LIST)))
SHLIB = gpuR.dll
include $(here)Makevars Makevars.win

compile = $(CXX17) $(CXX17STD) $(CXX17FLAGS) $(PKG_CPPFLAGS) $(PKG_CXXFLAGS) -DNDEBUG \
  $(addprefix -isystem ,r-include $(PACKAGE_INCLUDES))
core_objects = $(filter-out units/bindings.o units/exports.o,$(OBJECTS))

all: check_core.exe wine_driver.dll

%.o: %.cpp | r-include
	$(compile) -c $< -o $@
units/exports.o: CXX17FLAGS += -Wno-cast-function-type

$(SHLIB): $(OBJECTS) libR.a
	$(CXX17) -shared $(LDFLAGS) -o $@ $^ $(PKG_LIBS)

check_core.exe: $(here)check_core.cpp $(core_objects)
	$(compile) $(LDFLAGS) -Wl,--stack,0x4000000 -o $@ $^ $(PKG_LIBS)

wine_driver.dll: $(here)wine_driver.cpp
	$(compile) -Wno-deprecated-declarations -shared $(LDFLAGS) -o $@ $<

# This R's headers, without the features that Windows lacks.
r-include:
	cp -rL "$(R_INCLUDE)" $@
	sed -i -E '/define (HAVE_ALLOCA_H|HAVE_VISIBILITY_ATTRIBUTE|ENABLE_NLS)/d' $@/Rconfig.h

# The import library of an R.dll that exports what this R does.
libR.a:
	nm -D --defined-only "$(R_LIBRARY)" | \
	  awk 'NR == 1 { print "EXPORTS" } $$3 !~ /^_/ { print $$3, ($$2 == "T" ? "" : "DATA") }' >R.def
	x86_64-w64-mingw32-dlltool --dllname R.dll --input-def R.def --output-lib $@
