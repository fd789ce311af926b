task: uav_dualcog_rel_position
class: !function dualcog_tasks.hosts.lmms.task.DualCogTask
