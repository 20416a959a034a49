<!-- One tree of 81 dofs: a free hub with five legs, each a ball joint and three hinges that end in three toes of three
     hinges. It is past every dense 64-dof path, with both wide and narrow levels. -->
<mujoco model="tree_81dof">
  <option timestep="0.002"/>
  <default>
    <joint axis="0 1 0" range="-25 25" stiffness="12" damping="0.3" armature="0.01"/>
    <geom type="capsule" friction="0.8" contype="0"/>
    <default class="leg"><geom size="0.022" fromto="0 0 0 0.1 0 0"/></default>
    <motor ctrlrange="-1 1" gear="12"/>
    <default class="toe">
      <joint stiffness="1" damping="0.03" armature="0.002"/>
      <geom size="0.01" fromto="0 0 0 0.04 0 0"/>
    </default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" contype="1"/>
    <body name="hub" pos="0 0 0.36" euler="6 4 0">
      <freejoint/>
      <geom size="0.09" fromto="0 0 -0.01 0 0 0.01"/>
      <replicate count="5" euler="0 0 72" sep="_">
        <body name="root" childclass="leg" pos="0.1 0 0">
          <joint name="root" type="ball" range="0 20"/>
          <geom/>
          <body pos="0.1 0 0" euler="0 25 0">
            <joint name="upper"/>
            <geom/>
            <body pos="0.1 0 0" euler="0 25 0">
              <joint name="lower"/>
              <geom/>
              <body pos="0.1 0 0" euler="0 10 0">
                <joint name="ankle"/>
                <geom/>
                <frame pos="0.1 0 0" euler="0 -50 -35">
                  <replicate count="3" euler="0 0 35" sep="_">
                    <body childclass="toe" pos="0.02 0 0">
                      <joint axis="0 0 1"/>
                      <joint/>
                      <geom/>
                      <body pos="0.04 0 0"><joint/><geom/></body>
                    </body>
                  </replicate>
                </frame>
              </body>
            </body>
          </body>
        </body>
      </replicate>
    </body>
  </worldbody>
  <actuator>
    <motor joint="upper"/>
    <motor joint="lower"/>
  </actuator>
</mujoco>
