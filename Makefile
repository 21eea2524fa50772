# `make deps run` installs, builds and serves; `make deps test` installs, builds and tests.
BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
DYGRAPH ?= /usr/share/javascript/dygraphs/dygraph.min.js
BASE_FLAGS = -std=c11 -D_GNU_SOURCE -pthread -Isrc -I. -DDYGRAPH_PATH='"$(DYGRAPH)"' -MMD -MP
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers -Werror
LIBS = -lOpenCL -lmicrohttpd -lcjson -linih -lsqlite3 -lncursesw -ltinfo -lz -lm
# Debian's own, which has the modules that its packages install.
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
SANITIZE = -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

PACKAGES = gcc libc6-dev ocl-icd-opencl-dev opencl-c-headers pocl-opencl-icd libmicrohttpd-dev \
	libcjson-dev libinih-dev libsqlite3-dev libncurses-dev zlib1g-dev libjs-dygraphs curl
PACKAGES_test = check pkg-config python3 clinfo oclgrind libclblast1 prometheus openssl chromium \
	chromium-driver python3-selenium python3-pyte python3-jsonschema openapi-specification sqlite3 jq
PACKAGES_lint = clang-format clang-tidy flake8 shellcheck check node-typescript eslint
PACKAGES_format = clang-format
PACKAGES_fuzz = clang libclang-rt-dev
PACKAGES_cross = clang-19
PACKAGES_demo = python3
PACKAGES_deb = build-essential debhelper

SOURCES = $(wildcard src/*/*.c src/*/*/*.c)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
FAKES = build/fakes/icd.so build/fakes/nvml.so build/fakes/clock.so \
	build/fakes/inject_source.so build/fakes/inject_ptx.so build/fakes/loopback_only.so
C_FILES = $(shell find src $(wildcard tests) -name '*.[ch]')

# With `deps` among the goals, nothing is built until it is done.
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))
MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc)) --no-print-directory

.PHONY: all deps run demo install uninstall deb test fuzz sanitized fakes cross lint format docs check-nvml clean
all: $(BUILD)/clvitals

# Installs what the other goals on the command line need, if it is missing.
deps:
	@tests/install-packages.sh $(PACKAGES) $(foreach goal,$(MAKECMDGOALS),$(PACKAGES_$(goal)))

run: $(BUILD)/clvitals
	$(BUILD)/clvitals serve $(ARGS)

demo: all fakes
	$(PYTHON) tests/demo.py $(ARGS)

# Each is FILE:PLACE, under the prefix.
INSTALLED = config/clvitals.1:share/man/man1/clvitals.1 \
	config/clvitals.bash:share/bash-completion/completions/clvitals \
	$(foreach file,$(wildcard systemd/*.service systemd/*.socket),$(file):lib/$(file:systemd/%=systemd/system/%)) \
	systemd/clvitals.sysusers:lib/sysusers.d/clvitals.conf \
	$(foreach file,config/clvitals.conf $(wildcard config/*/*),$(file):$(file:config/%=share/clvitals/%)) \
	$(foreach file,README.md CHANGELOG.md $(wildcard docs/*),$(file):share/doc/clvitals/$(file))
# A system-wide installation also gets the file that clvitals reads, unless there is one.
CONFIG = $(if $(filter /usr /usr/local,$(PREFIX)),$(DESTDIR)/etc/clvitals/clvitals.conf)

install: all
	install -D $(BUILD)/clvitals '$(DESTDIR)$(PREFIX)/bin/clvitals'
	@set -e; for pair in $(INSTALLED); do \
		case $$pair in *.sh) mode=755;; *) mode=644;; esac; \
		install -D -m $$mode "$${pair%:*}" '$(DESTDIR)$(PREFIX)'/"$${pair#*:}"; done
	@set -e; for pair in $(filter-out %.png CHANGELOG.md:%,$(INSTALLED)); do \
		sed -i -E -e 's#/usr/local/(bin|share|share/doc)/clvitals#$(PREFIX)/\1/clvitals#g' \
			-e 's#^PATH=/#PATH=$(PREFIX)/bin:/#' '$(DESTDIR)$(PREFIX)'/"$${pair#*:}"; done
	$(if $(CONFIG),[ -e '$(CONFIG)' ] || install -D -m 644 config/clvitals.conf '$(CONFIG)')

# The history stays, and so does a configuration that has been edited.
uninstall:
	$(if $(CONFIG),! cmp -s config/clvitals.conf '$(CONFIG)' || rm '$(CONFIG)')
	@for pair in :bin/clvitals $(INSTALLED); do rm -f '$(DESTDIR)$(PREFIX)'/"$${pair#*:}"; done
	@find '$(DESTDIR)$(PREFIX)/share/clvitals' '$(DESTDIR)$(PREFIX)/share/doc/clvitals' \
		$(if $(CONFIG),'$(dir $(CONFIG))') -type d -empty -delete 2>/dev/null || true

# In a copy, since dpkg-buildpackage cleans the tree and writes beside it.
deb: | $(AFTER_DEPS)
	rm -rf build/deb && mkdir -p build/deb/clvitals
	cp -r Makefile README.md CHANGELOG.md config debian docs kernels src systemd build/deb/clvitals
	cd build/deb/clvitals && env -u MAKEFLAGS dpkg-buildpackage -b -us -uc

$(BUILD)/clvitals: $(BUILD)/src/main.o $(OBJECTS)
	@echo LINK $@
	@$(CC) $(CFLAGS) -pthread $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/src/%.o: src/%.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo CC $<
	@$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# The assembler embeds these, so the compiler's dependency lists lack them.
$(filter $(BUILD)/src/bench/%,$(OBJECTS)): $(wildcard kernels/*)
$(BUILD)/src/http/routes_files.o: $(wildcard src/http/page/*) src/http/openapi.json

$(BUILD)/tests/%.o: tests/%.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo CC $<
	@$(CC) $(BASE_FLAGS) -Wall $(CFLAGS) -c -o $@ $<

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(OBJECTS)
	@$(CC) $(CFLAGS) -pthread -Wl,--wrap=array_value -o $@ $^ $(LIBS) $$(pkg-config --libs check)

fakes: $(FAKES)
build/fakes/icd.so: tests/fakes/script.c tests/fakes/pace.c
build/fakes/nvml.so: tests/fakes/script.c
build/fakes/inject_source.so: kernels/screen_table.h
build/fakes/%.so: tests/fakes/%.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@$(CC) $(filter-out -MMD -MP,$(BASE_FLAGS)) -Wall -O1 -g -shared -fPIC -Wl,-Bsymbolic -o $@ $(filter %.c,$^) -Wl,--as-needed -lcjson -lm

$(BUILD)/write-programs: $(BUILD)/tests/fakes/write_programs.o $(OBJECTS)
	@$(CC) $(CFLAGS) -pthread -Wl,--wrap=compute_retarget -o $@ $^ $(LIBS)

cross: $(BUILD)/write-programs
	tests/cross.sh $<

sanitized: | $(AFTER_DEPS)
	@$(MAKE) BUILD=build/sanitized CFLAGS='$(SANITIZE)' build/sanitized/clvitals build/sanitized/unit-tests

test: all sanitized fakes
	build/sanitized/unit-tests
	PATH="$$PATH:$(CURDIR)/build/tools/usr/bin" $(PYTHON) tests/e2e/run.py $(TESTS)

# Each target runs for FUZZ_SECONDS. The service's children are stand-ins that the input speaks for.
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= request selector shape duration config child sysfs fdinfo
fuzz: | $(AFTER_DEPS)
	@$(MAKE) BUILD=build/fuzz CC=clang WARNINGS= CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(FUZZ_TARGETS:%=fuzz-%)

$(BUILD)/fuzzer: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c)) $(filter-out %/child.o,$(OBJECTS))
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz-%: $(BUILD)/fuzzer
	@mkdir -p $(BUILD)/corpus/$*
	@FUZZ_TARGET=$* $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=8192 -dict=tests/fuzz/words.dict \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/seeds/$* >$(BUILD)/$*.log 2>&1 \
		|| { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"

lint: build/metrics.md build/clvitals.1 $(patsubst %,build/tidy/%.ok,$(filter %.c,$(C_FILES))) | $(AFTER_DEPS)
	diff docs/metrics.md build/metrics.md # if these differ, run `make docs`
	diff config/clvitals.1 build/clvitals.1 # likewise
	@clang-format --dry-run --Werror $(C_FILES) kernels/*
	flake8 tests
	tsc -p src/http/page
	NODE_PATH=/usr/share/nodejs eslint -f unix src/http/page
	shellcheck .ci/run config/*/*.sh config/*.bash tests/*.sh tests/*/*.sh
	tests/check-includes.sh

# The analyzer follows each function for as many steps as in its own quick mode. Its default, three
# times that, would take half of the ten minutes that all the checks may have.
ANALYZER = -Xclang -analyzer-config -Xclang max-nodes=75000
build/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(filter-out -MMD -MP,$(BASE_FLAGS)) $(ANALYZER) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format: | $(AFTER_DEPS)
	clang-format -i $(C_FILES) kernels/*

# The page ends with the generated table.
build/metrics.md: docs/metrics.md $(BUILD)/tests/tools/metric_reference.o $(OBJECTS)
	@$(CC) $(CFLAGS) -o build/metric-reference $(filter %.o,$^) $(LIBS)
	@{ sed '/^<!-- generated/q' $<; build/metric-reference; } >$@

build/clvitals.1: $(BUILD)/clvitals tests/tools/manual.py
	@$< help --json | $(PYTHON) tests/tools/manual.py >$@

docs: build/metrics.md build/clvitals.1
	cp build/metrics.md docs/metrics.md
	cp build/clvitals.1 config/clvitals.1

NVML_INCLUDE ?= /usr/local/cuda/include
check-nvml:
	python3 tests/tools/check_nvml.py $(NVML_INCLUDE)

clean:
	rm -rf build

-include $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(C_FILES)))
