<!-- snake_32dof with a heavy head and 1,000 times the armature. It has the same size and kinds of rows, but is well
     conditioned, so float32 has no excuse here. -->
<mujoco model="snake_32dof_benign">
  <option timestep="0.002"/>
  <default>
    <joint range="-20 20" stiffness="12" damping="0.5" armature="0.5"/>
    <default class="link"><geom type="capsule" size="0.02" fromto="0 0 0 0.08 0 0" friction="0.7"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" friction="0.7"/>
    <geom name="log" type="capsule" size="0.05" fromto="0.9 -1.5 0.05 1.1 1.5 0.05"/>
    <body name="head" pos="0 0 0.2" euler="7 0 3"><freejoint/><inertial pos="0.04 0 0" mass="4" diaginertia="1 1 1"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j0" axis="0 0 1" springref="16"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j1" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j2" axis="0 0 1" springref="39"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j3" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j4" axis="0 0 1" springref="32"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j5" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j6" axis="0 0 1" springref="2"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j7" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j8" axis="0 0 1" springref="-30"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j9" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j10" axis="0 0 1" springref="-39"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j11" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j12" axis="0 0 1" springref="-19"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j13" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j14" axis="0 0 1" springref="16"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j15" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j16" axis="0 0 1" springref="39"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j17" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j18" axis="0 0 1" springref="32"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j19" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j20" axis="0 0 1" springref="1"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j21" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j22" axis="0 0 1" springref="-31"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j23" axis="0 1 0" springref="0"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j24" axis="0 0 1" springref="40"/><geom class="link"/>
      <body pos="0.08 0 0"><joint name="j25" axis="0 1 0" springref="40"/><geom class="link"/>
      </body></body></body></body></body></body></body></body></body></body>
      </body></body></body></body></body></body></body></body></body></body>
      </body></body></body></body></body></body>
    </body>
  </worldbody>
</mujoco>
