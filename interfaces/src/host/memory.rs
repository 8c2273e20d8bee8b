//! How much memory Linux lets this process use. It can be read from files, so the interpreter knows it too.

use std::path::Path;

/// What a process is taken to have where the system does not say.
pub const ASSUMED_MEMORY: usize = 8 << 30;

/// The least of the physical memory and the limits of the process's control groups. `None` on other systems.
pub fn linux_memory() -> Option<usize> {
    cfg!(any(target_os = "linux", target_os = "android")).then_some(())?;
    least_limit(&|path| std::fs::read_to_string(path).ok())
}

fn least_limit(read: &dyn Fn(&Path) -> Option<String>) -> Option<usize> {
    let summary = read("/proc/meminfo".as_ref())?;
    let total = summary.lines().find_map(|line| line.strip_prefix("MemTotal:")?.strip_suffix("kB"))?;
    let physical = total.trim().parse::<usize>().ok()? << 10;
    let groups = read("/proc/self/cgroup".as_ref()).unwrap_or_default();
    Some(groups.lines().filter_map(|line| group_limit(line, read)).fold(physical, usize::min))
}

/// The limit of the group that a line of `/proc/self/cgroup` names, or of one that holds it. A container may see its
/// own group as the root, under a path that does not exist.
fn group_limit(line: &str, read: &dyn Fn(&Path) -> Option<String>) -> Option<usize> {
    let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
    let (root, file) = match controllers {
        "" => ("/sys/fs/cgroup", "memory.max"),
        _ if controllers.split(',').any(|name| name == "memory") => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let limit = |group| read(&Path::new(root).join(group).join(file))?.trim().parse().ok();
    Path::new(group).ancestors().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_given(files: &[(&str, &str)]) -> Option<usize> {
        let meminfo = [("/proc/meminfo", "MemTotal:        8000 kB\nMemFree:          100 kB\n")];
        least_limit(&|path| files.iter().chain(&meminfo).find(|it| Path::new(it.0) == path).map(|it| it.1.into()))
    }

    #[test]
    fn the_least_limit_of_any_enclosing_group_holds() {
        assert_eq!(limit_given(&[]), Some(8000 << 10));
        let unified = [
            ("/proc/self/cgroup", "0::/jobs/one\n"),
            ("/sys/fs/cgroup/jobs/one/memory.max", "max\n"),
            ("/sys/fs/cgroup/jobs/memory.max", "5000\n"),
        ];
        assert_eq!(limit_given(&unified), Some(5000));
        let container = [
            ("/proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1f\n0::/\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"),
        ];
        assert_eq!(limit_given(&container), Some(7000));
        let unlimited = [container[0], (container[1].0, "9223372036854771712\n")];
        assert_eq!(limit_given(&unlimited), Some(8000 << 10));
    }
}
