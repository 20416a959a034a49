<!-- A ball of a class that inherits its solimp from an included file. -->
<mujoco model="included_default">
  <include file="parts/hard_contacts.xml"/>
  <default><default class="ball"><geom size="0.1"/></default></default>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 0.099"><freejoint/><geom class="ball"/></body>
  </worldbody>
</mujoco>
