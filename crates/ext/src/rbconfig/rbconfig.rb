module RbConfig
  executable, home, library_root = __places
  # Generators write this name into scripts that other Rubies must run too.
  link = File.join(File.dirname(executable), "ruby")
  executable = link if File.identical?(link, executable)
  major, minor, teeny = RUBY_VERSION.split(".")
  cpu, system = RUBY_PLATFORM.split("-")
  machine = %w[build host target].flat_map do |role|
    [[role, "#{cpu}-pc-#{system}-gnu"], ["#{role}_cpu", cpu], ["#{role}_vendor", "pc"],
     ["#{role}_os", role == "target" ? system : "#{system}-gnu"], ["#{role}_alias", ""]]
  end

  TOPDIR = File.dirname(executable, 2)
  DESTDIR = ""

  # Values may refer to others as `$(name)`.
  MAKEFILE_CONFIG = {
    "DESTDIR" => DESTDIR, "MAJOR" => major, "MINOR" => minor, "TEENY" => teeny, "PATCHLEVEL" => RUBY_PATCHLEVEL.to_s,
    "ruby_version" => "$(MAJOR).$(MINOR).0", "RUBY_API_VERSION" => "$(MAJOR).$(MINOR)",
    "RUBY_PROGRAM_VERSION" => RUBY_VERSION, "RUBY_BASE_NAME" => "ruby", "RUBY_SO_NAME" => "boule",
    "RUBY_INSTALL_NAME" => File.basename(executable), "ruby_install_name" => "$(RUBY_INSTALL_NAME)",
    "RUBY_VERSION_NAME" => "$(RUBY_BASE_NAME)-$(ruby_version)", "RUBYW_INSTALL_NAME" => "", "rubyw_install_name" => "",
    "UNICODE_VERSION" => "17.0.0", "UNICODE_EMOJI_VERSION" => "17.0", "modular_gc_dir" => "",
    "arch" => RUBY_PLATFORM, "sitearch" => "$(arch)", "platform" => "$(arch)", **machine.to_h,

    "prefix" => TOPDIR, "exec_prefix" => "$(prefix)", "bindir" => File.dirname(executable),
    "sbindir" => "$(prefix)/sbin", "libexecdir" => "$(prefix)/libexec", "libdir" => "$(prefix)/lib",
    "libdirname" => "libdir", "includedir" => "$(prefix)/include", "datarootdir" => "$(prefix)/share",
    "datadir" => "$(datarootdir)", "mandir" => "$(datarootdir)/man", "ridir" => "$(datarootdir)/ri",
    "docdir" => "$(datarootdir)/doc/boule", "sysconfdir" => "/etc", "localstatedir" => "/var",
    "rubylibprefix" => library_root, "rubylibdir" => "$(rubylibprefix)/$(ruby_version)",
    "rubyarchdir" => "#{home}/$(ruby_version)/$(arch)", "archdir" => "$(rubyarchdir)", "topdir" => "$(rubyarchdir)",
    "sitedir" => "#{home}/site_ruby", "sitelibdir" => "$(sitedir)/$(ruby_version)",
    "sitearchdir" => "$(sitelibdir)/$(sitearch)", "vendordir" => "#{home}/vendor_ruby",
    "vendorlibdir" => "$(vendordir)/$(ruby_version)", "vendorarchdir" => "$(vendorlibdir)/$(sitearch)",
    "rubyhdrdir" => "#{File.dirname(library_root, 2)}/include/$(RUBY_VERSION_NAME)",
    "rubyarchhdrdir" => "#{home}/include/#{__headers_version}",
    "sitehdrdir" => "#{home}/include/site_ruby", "sitearchhdrdir" => "$(sitehdrdir)/$(sitearch)",
    "vendorhdrdir" => "#{home}/include/vendor_ruby", "vendorarchhdrdir" => "$(vendorhdrdir)/$(sitearch)",

    "EXEEXT" => "", "EXECUTABLE_EXTS" => "", "DLEXT" => "so", "SOEXT" => "so", "LIBEXT" => "a", "OBJEXT" => "o",
    "ENABLE_SHARED" => "no", "LIBRUBY" => "", "LIBRUBY_A" => "", "LIBRUBY_SO" => "lib$(RUBY_SO_NAME).$(SOEXT)",
    "LIBRUBY_RELATIVE" => "no", "LIBPATHENV" => "LD_LIBRARY_PATH", "PRELOADENV" => "LD_PRELOAD",
    "CROSS_COMPILING" => "no", "THREAD_MODEL" => "pthread", "configure_args" => "", "PATH_SEPARATOR" => ":",
    "SHELL" => "/bin/sh", "NULLCMD" => ":",
    "CC" => "cc", "CXX" => "c++", "CPP" => "$(CC) -E", "CPPOUTFILE" => "-o conftest.i", "AS" => "as", "ASMEXT" => "S",
    "AR" => "ar", "ARFLAGS" => "rcD ", "RANLIB" => "ranlib", "NM" => "nm", "STRIP" => "strip -S -x",
    "PKG_CONFIG" => "pkg-config", "GCC" => "yes", "GNU_LD" => "yes", "CC_VERSION" => "$(CC) --version",
    "CFLAGS" => "$(cflags) -fPIC", "cflags" => "$(optflags) $(debugflags) $(warnflags)",
    "CXXFLAGS" => "$(optflags) $(debugflags)", "cxxflags" => "",
    "CPPFLAGS" => "$(DEFS) $(cppflags)", "cppflags" => "", "DEFS" => "", "ARCH_FLAG" => "",
    "optflags" => "-O3 -fno-fast-math", "debugflags" => "-g", "WERRORFLAG" => "-Werror",
    "warnflags" => "-Wall -Wno-unused-parameter -Wno-unused-value -Wno-missing-field-initializers",
    "LDFLAGS" => "-L. -rdynamic", "DLDFLAGS" => "", "CCDLFLAGS" => "-fPIC", "LIBS" => "-lm -lpthread", "DLDLIBS" => "-lc",
    "LDSHARED" => "$(CC) -shared", "LDSHAREDXX" => "$(CXX) -shared", "LINK_SO" => "\n$(POSTLINK)", "POSTLINK" => ":",
    "TRY_LINK" => "", "OUTFLAG" => "-o ", "COUTFLAG" => "-o ", "CSRCFLAG" => "",
    "EXPORT_PREFIX" => "", "SYMBOL_PREFIX" => "", "LIBPATHFLAG" => "-L%1$-s", "RPATHFLAG" => "-Wl,-rpath,%1$-s",
    "LIBRUBYARG" => "'$(rubyarchhdrdir)/symbols.s'", "LIBRUBYARG_STATIC" => "", "LIBRUBYARG_SHARED" => "",
    "INSTALL" => "install -c", "INSTALL_PROGRAM" => "$(INSTALL)", "INSTALL_SCRIPT" => "$(INSTALL)",
    "INSTALL_DATA" => "$(INSTALL) -m 644", "MAKEDIRS" => "mkdir -p", "MKDIR_P" => "mkdir -p",
    "CP" => "cp", "LN_S" => "ln -s", "RM" => "rm -f", "RMALL" => "rm -fr",
    "RMDIR" => "rmdir --ignore-fail-on-non-empty", "RMDIRS" => "rmdir --ignore-fail-on-non-empty -p"
  }.transform_values(&:dup)

  # Replaces each `$(name)` or `${name}` in the String, and returns it.
  def self.expand(value, config = CONFIG)
    expanded = value.gsub(/\$(?:\$|\([^()]+\)|\{[^{}]+\})/) do |reference|
      next "$" if reference == "$$"

      name = reference[2..-2]
      config[name] ? expand(config[name].dup, config.except(name)) : reference
    end
    expanded == value ? value : value.replace(expanded)
  end

  CONFIG = MAKEFILE_CONFIG.transform_values { |value| expand(value.dup, MAKEFILE_CONFIG) }

  # Sets a key, expands again every value that depends on it, and returns the keys that changed.
  def self.fire_update!(key, value, template = MAKEFILE_CONFIG, config = CONFIG)
    return if template[key] == value

    template[key] = value
    expanded = template.transform_values { |text| expand(text.dup, template) }
    updated = expanded.reject { |name, text| config[name] == text }
    config.update(updated)
    updated.keys
  end

  def self.ruby = File.join(CONFIG["bindir"], CONFIG["ruby_install_name"] + CONFIG["EXEEXT"])
end

CROSS_COMPILING = nil unless defined?(CROSS_COMPILING)
