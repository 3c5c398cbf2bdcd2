# make install, make uninstall   beneath DESTDIR and PREFIX
# make deb                       build/proctor_*.deb
# make test-deb, test-container, test-clone   installations in fresh trees made by debootstrap; minutes each

PREFIX ?= /usr/local
DEB_REVISION ?= 1
COMPLETIONS := $(addprefix conf/packaging/completion.,bash zsh fish)
ASSETS += conf/proctor.conf conf/packaging/proctor.1.in $(COMPLETIONS)
SHELL_FILES += conf/packaging/completion.bash
TEST_PACKAGES += groff-base zsh fish jq dpkg-dev

.PHONY: install uninstall deb test-deb test-container test-clone
install: all
install uninstall:
	conf/packaging/install.sh $@ $(BUILD)/proctor '$(DESTDIR)' '$(PREFIX)'

deb: all
	@conf/dependencies.sh dpkg-dev
	conf/packaging/deb/build.sh $(BUILD) $(DEB_REVISION)

$(BUILD)/base.tar:
	@conf/dependencies.sh debootstrap
	@mkdir -p $(@D)
	$(SUDO) tests/install/base.sh $(abspath $@)

test-deb: deb
test-container: INSTALL_TEST_PACKAGES := podman buildah crun containernetworking-plugins iptables
test-deb test-container test-clone: $(BUILD)/base.tar
	@conf/dependencies.sh git curl iproute2 openssl procps $(INSTALL_TEST_PACKAGES)
	$(SUDO) env ARGS="$(ARGS)" tests/install/$(@:test-%=%).sh $(abspath $(BUILD))
