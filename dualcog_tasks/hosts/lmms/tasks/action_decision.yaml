task: uav_dualcog_action_decision
class: !function dualcog_tasks.hosts.lmms.task.DualCogTask
