task: uav_dualcog_visibility
class: !function dualcog_tasks.hosts.lmms.task.DualCogTask
