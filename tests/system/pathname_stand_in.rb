# A base that says it is a Pathname is asked for its clean path.
base = Object.new
def base.is_a?(type) = type == Pathname
def base.cleanpath = Pathname.new("/usr/lib")
p Pathname.new("/usr/bin").relative_path_from(base)
