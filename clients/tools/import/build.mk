IMPORT_OBJECTS := $(call objects,$(wildcard clients/tools/import/*.c))
IMPORT_LIBS = $(shell pkg-config --libs jansson expat zlib libzstd) -lm

CTL_OBJECTS += $(IMPORT_OBJECTS)
CTL_LIBS += $(IMPORT_LIBS)
