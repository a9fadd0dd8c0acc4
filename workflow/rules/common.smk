# For a cluster's scheduler. Both grow with the table, and again with each retry.
RESOURCES = {"mem_mb": plan.memory, "runtime": plan.minutes}


wildcard_constraints:
    model=plan.pattern(),
    part=r"\d+",
    parts=r"\d+",


onstart:
    treeport.start()


onsuccess:
    treeport.succeed()


onerror:
    treeport.fail()
