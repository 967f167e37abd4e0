<sweep:Sweep xmlns:sweep="http://schemas.ogf.org/jsdl/2009/03/sweep">
  <sweep:Assignment>
    <sweep:DocumentNode>
      <sweep:NamespaceBinding prefix="p" ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix"/>
      <sweep:Match>//p:Argument[4]</sweep:Match>
    </sweep:DocumentNode>
    <LoopInteger xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep/functions" start="1" end="3"/>
  </sweep:Assignment>
</sweep:Sweep>
